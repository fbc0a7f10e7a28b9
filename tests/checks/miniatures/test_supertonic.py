import json
from itertools import combinations

import numpy as np
import onnx
import onnxruntime
import pytest
from supertonic import TTS

from tests.support import distance
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
from voiceclone_cli.tts.supertonic.voice_file import read_voice

GRAPHS = ["duration_predictor", "text_encoder", "vector_estimator", "vocoder"]
PRESETS = ["F1", "F2", "M1", "M2"]
SDK_NAMES = {1: "supertonic", 2: "supertonic-2", 3: "supertonic-3"}
TEXTS = ["The young judge chose a blue shirt.", "Why is the kitchen so full of smoke today?"]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {n: build_tiny_supertonic(tmp_path_factory.mktemp("tiny"), n) for n in SDK_NAMES}


def styles(folder):
    return np.concatenate(
        [read_voice(folder / f"voice_styles/{name}.json")["style_ttl"] for name in PRESETS]
    )


def band_levels(wav):
    """Decibels in half-octave bands from 125 Hz to 8 kHz, whatever the loudness."""
    power = np.abs(np.fft.rfft(wav)) ** 2
    edges = np.geomspace(125, 8000, 13)
    levels = 10 * np.log10(
        np.histogram(np.fft.rfftfreq(len(wav), 1 / 44100), edges, weights=power)[0]
    )
    return levels - levels.mean()


@pytest.mark.parametrize("version", SDK_NAMES)
def test_the_sdk_speaks_with_it_and_each_preset_has_its_own_sound(folders, version):
    sdk = TTS(SDK_NAMES[version], folders[version], auto_download=False, intra_op_num_threads=1)
    levels, durations = [], set()
    for name in PRESETS:
        for text in TEXTS:
            (wav,), (seconds,) = sdk.synthesize(text, sdk.get_voice_style(name), 5, 1.0, lang="en")
            assert 0.05 < wav.std() < 0.1
            assert 0.75 < seconds / (len(text) / 15) < 1.6
            levels.append(band_levels(wav))
            durations.add(seconds)
    assert len(durations) == len(levels)
    first, second = levels[::2], levels[1::2]
    between_texts = max(np.std(a - b) for a, b in zip(first, second, strict=True))
    between_presets = min(np.std(a - b) for a, b in combinations(first, 2))
    assert between_presets > max(3, 3 * between_texts)


def test_presets_relate_as_released_ones_do(folders):
    own, other = styles(folders[3]), styles(folders[2])
    np.testing.assert_allclose(np.linalg.norm(own, axis=-1), 1, atol=1e-6)
    for a, b in combinations(own, 2):
        assert np.vdot(a, b) / 50 == pytest.approx(0.87, abs=0.03)
    assert np.abs(np.einsum("aij,bij->ab", own, other) / 50).max() < 0.04


def test_only_later_versions_know_the_language_tags(folders):
    for version, folder in folders.items():
        indexer = json.loads((folder / "onnx/unicode_indexer.json").read_text())
        assert {indexer[ord(mark)] >= 0 for mark in "</>"} == {version > 1}


@pytest.mark.parametrize("name", GRAPHS)
def test_graphs_have_the_interface_and_ops_of_the_twins(folders, shared, name):
    def interface(model):
        return [
            (value.name, tensor.elem_type, [axis.dim_value for axis in tensor.shape.dim])
            for value in (*model.graph.input, *model.graph.output)
            for tensor in [value.type.tensor_type]
        ]

    tiny = onnx.load(folders[3] / f"onnx/{name}.onnx")
    onnx.checker.check_model(tiny, full_check=True)
    twins = {n: onnx.load(shared / f"oracles/supertonic/v2-small/onnx/{n}.onnx") for n in GRAPHS}
    assert interface(tiny) == interface(twins[name])
    twin_ops = {node.op_type for twin in twins.values() for node in twin.graph.node}
    assert {node.op_type for node in tiny.graph.node} <= twin_ops


def test_the_estimator_hears_the_text_and_the_style_but_not_the_padding(folders, rng):
    session = onnxruntime.InferenceSession(folders[3] / "onnx/vector_estimator.onnx")
    inputs = {
        "noisy_latent": rng.standard_normal((2, 144, 5)),
        "text_emb": rng.standard_normal((2, 256, 3)),
        "style_ttl": styles(folders[3])[:2],
        "latent_mask": np.ones((2, 1, 5)),
        "text_mask": [[[1, 1, 0]]] * 2,
        "current_step": [4, 4],
        "total_step": [5, 5],
    }

    def run(**changes):
        return session.run(None, {k: np.float32(v) for k, v in (inputs | changes).items()})[0]

    assert distance(run(style_ttl=styles(folders[3])[2:]), run()) > 0.1
    assert distance(run(text_emb=inputs["text_emb"] * [-1, 1, 1]), run()) > 0.1
    assert distance(run(text_emb=inputs["text_emb"] * [1, 1, -1]), run()) < 1e-6


def test_the_seed_decides_every_byte(folders, tmp_path):
    def contents(folder):
        return [path.read_bytes() for path in sorted(folder.glob("*/*"))]

    assert contents(build_tiny_supertonic(tmp_path / "same")) == contents(folders[3])
    assert contents(build_tiny_supertonic(tmp_path / "other", seed=1)) != contents(folders[3])
