"""The recipes for `kokoro` and mlx-audio are run as printed, against stand-ins."""

import json
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from tests.export import stand_ins
from tests.export.voices import ODD_NAME, REAL_OFFSETS, VOICE, WITH_REAL_ADAPTER, real_biases
from voiceclone_cli.formats.onnx_outline import Outline
from voiceclone_cli.tts.voice_files import voice_files_in

both = pytest.mark.parametrize("target", ["kokoro", "mlx-audio"])


@pytest.fixture
def run_recipe(export, monkeypatch):
    def run(target, *more, **options):
        result = json.loads(export(target, "--json", *more, **options).out)
        with monkeypatch.context() as patch:
            stand_ins.install(patch)
            exec(result["usage"], made := {})
        return made

    return run


def changes(model):
    original = real_biases(seed=0).items()
    return {name: model.weights[f"decoder.{name}"].data - bias for name, bias in original}


def sounds(audio):
    return "".join(chr(code) for code, _ in groupby(audio.ravel().tolist()))


@both
@pytest.mark.parametrize("name", ["me", ODD_NAME])
def test_all_58_offsets_reach_their_parameters(run_recipe, target, name):
    pipeline = run_recipe(target, "-o", name, voice=WITH_REAL_ADAPTER, name=name)["pipeline"]
    found = changes(pipeline.model)
    assert len(found) == 58
    for parameter, offset in REAL_OFFSETS.items():
        np.testing.assert_allclose(found[parameter], offset, atol=1e-6)
    np.testing.assert_array_equal(pipeline.spoken[0][1], VOICE["style"][:, None])
    assert Path(name, f"{name}.adapter.safetensors").is_file()
    assert [path.stem[:3] for path in voice_files_in(Path(name))] == ["af_"]


@both
def test_without_an_adapter_the_model_stays_as_it_is(run_recipe, target):
    made = run_recipe(target, "--no-adapter", voice=WITH_REAL_ADAPTER)
    assert not any(change.any() for change in changes(made["pipeline"].model).values())
    assert not list(Path("out").glob("*.adapter.*"))


@both
def test_a_short_reply_is_cut_out_of_a_passage_and_a_long_text_is_not(run_recipe, target):
    made, sentence = run_recipe(target), "A line with more than thirty-two signs."
    assert list(map(sounds, made["speak"](f"Yes?\n“No”\n{sentence}"))) == [
        " Yes",
        " No",
        f"\0{sentence}\0",
    ]
    passages = [tokens for tokens, _ in made["pipeline"].spoken if len(tokens) > 32]
    assert (". Yes?” " in passages[-3], ". No.” " in passages[-2]) == (True, True)


def test_the_stand_ins_have_the_real_models_biases(kokoro_folder):
    tensors = Outline(kokoro_folder / "onnx" / "model.onnx").tensors
    real = {n: t.dims[0] for n, t in tensors.items() if n[:8] == "decoder." and ".fc.bias" in n}
    assert real == {f"decoder.decoder.{name}": len(x) for name, x in REAL_OFFSETS.items()}
