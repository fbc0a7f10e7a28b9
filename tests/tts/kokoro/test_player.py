from dataclasses import replace

import numpy as np
import pytest

from tests.models import opened
from tests.support import distance
from voiceclone_cli import Synthesizer
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.formats.onnx_outline import Outline
from voiceclone_cli.graph.runtime import Session
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.tts.kokoro.frames import without_last_silence
from voiceclone_cli.tts.kokoro.graph_names import PITCH, SOURCE
from voiceclone_cli.tts.kokoro.player import FastPlayer, RuntimePlayer, open_player
from voiceclone_cli.tts.kokoro.source import Source
from voiceclone_cli.tts.kokoro.style import model_inputs
from voiceclone_cli.tts.kokoro.text import Tokenizer
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Frames


@pytest.fixture(scope="module")
def weights(kokoro_folder):
    return kokoro_folder / "onnx" / "model.onnx"


@pytest.fixture(scope="module")
def inputs(kokoro_folder):
    return model_inputs(Tokenizer(kokoro_folder / "tokenizer.json").ids("hˈI."), mean_voice(), 1.3)


@pytest.mark.kokoro
def test_the_fast_player_is_onnxruntime_to_60_db_with_or_without_an_adapter(weights, inputs, rng):
    fast, whole = (open_player(weights, 2, optimize) for optimize in (True, False))
    assert (type(fast), type(whole), len(fast.biases)) == (FastPlayer, RuntimePlayer, 58)
    adapter = {
        name: bias + 0.05 * rng.standard_normal(bias.shape, np.float32)
        for name, bias in fast.biases.items()
    }
    plain, adapted = fast(inputs), fast(inputs | adapter)
    assert plain.dtype == np.float32
    assert distance(plain, whole(inputs)) < 1e-3
    assert distance(adapted, whole(inputs | adapter)) < 1e-3
    assert distance(adapted, plain) > 0.05


@pytest.mark.kokoro
def test_a_network_that_differs_from_ours_is_played_by_onnxruntime(weights, tmp_path):
    FastPlayer(weights, 1)  # that this one passed must not count for the other
    # Another slope in a leaky ReLU: every name and shape is as we expect.
    node = Outline(weights).nodes["/decoder/decoder/generator/LeakyRelu_1_output_0"]
    original = node.SerializeToString()
    node.attribute[0].f = 0.12
    (path := tmp_path / "model.onnx").write_bytes(
        weights.read_bytes().replace(original, node.SerializeToString())
    )
    with pytest.raises(ValueError, match="away from ours"):
        FastPlayer(path, 1)
    assert isinstance(open_player(path, 1, optimize=True), RuntimePlayer)
    path.unlink()


@pytest.mark.parametrize("content", [b"", b"\x08\x09\x3a\xff\xff\x01short"])
def test_a_broken_file_is_named(content, tmp_path):
    (path := tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(InputError, match=r"model\.onnx"):
        open_player(path, 1, optimize=True)


@pytest.mark.kokoro
def test_a_piece_that_runs_on_loses_only_its_last_silence(kokoro_folder):
    model, prompt = opened(kokoro_folder), Chunk("", "hˈI, ðɪs ɪz ɐ lˈɔŋɡəɹ klˈɔz ðæn mˈOst,")
    whole, cut = (
        model.synthesize(replace(prompt, runs_on=runs_on), mean_voice()).samples
        for runs_on in (False, True)
    )
    end = len(cut) - model.sample_rate // 20
    assert len(whole) - len(cut) > 0.1 * model.sample_rate
    assert max(np.abs(x[end:]).max() for x in (whole, cut)) < 0.02 * np.abs(whole).max()
    # The instance norms have heard less silence, which changes the samples a little.
    assert np.corrcoef(cut, whole[: len(cut)])[0, 1] > 0.95


@pytest.mark.parametrize(("loud", "kept"), [([3, 20], 29), ([3, 38], 40), ([], 40)])
def test_the_last_silence_is_not_decoded_and_a_pause_before_it_is(loud, kept):
    energy = np.where(np.isin(np.arange(40), loud), 5, -9).repeat(2)
    frames = without_last_silence(Frames(np.zeros((40, 1)), np.zeros(80), energy))
    assert [len(part) for part in frames] == [kept, 2 * kept, 2 * kept]


@pytest.mark.kokoro
@pytest.mark.parametrize("voiced", [[], [0], [3, 4, 5, 9], range(80)])
def test_the_source_is_onnxruntimes_wherever_the_voice_is(weights, voiced):
    pitch, model = np.zeros(80, np.float32), Outline(weights)
    pitch[list(voiced)] = 180
    expected = Session.of_outline(model, [PITCH], [SOURCE], 1)({PITCH: pitch[None]})[SOURCE][0].T
    with using_threads(2):
        np.testing.assert_allclose(Source(model)(pitch), expected, atol=1e-6)


@pytest.mark.kokoro
def test_speech_begins_at_once(kokoro_folder):
    speaker = Synthesizer(kokoro_folder)
    samples = np.concatenate(list(speaker.stream("Bring your ticket and a warm coat with you.")))
    assert np.argmax(np.abs(samples) > 0.01) < 0.08 * speaker.sample_rate
