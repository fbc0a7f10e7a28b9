"""`gradcheck --export --layers`"""

import json

import numpy as np
import pytest

from voiceclone_cli.api.gradcheck import gradcheck
from voiceclone_cli.checks.gradcheck import layers
from voiceclone_cli.checks.gradcheck.case import Draw
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS


@pytest.mark.parametrize(
    ("component", "index", "last"),
    [
        ("vocoder", 0, "to_samples"),
        ("nsf-hifigan", 0, "conv_post"),
        ("nsf-hifigan", 1, "conv_post"),
    ],
)
def test_each_layers_gradient_is_the_slope_of_the_loss_there(component, index, last, monkeypatch):
    case = list(COMPONENTS[component].cases(draw := Draw(0)))[index]
    wav = case.op(*case.inputs.values())[0]
    traced = case.trace(cotangent := draw(*wav.shape))
    record, nudges = layers._Taps.record, {}

    def nudged(taps, name, share, x):
        return record(taps, name, share, x + nudges.get(name, 0))

    def waveform(traced):
        output = traced[last]["output"].ravel()
        return output if component == "vocoder" else np.tanh(output)

    np.testing.assert_allclose(waveform(traced), wav, atol=1e-12)
    weighted = {key.rpartition(".")[0] for key in case.constants if key.endswith(".weight")}
    assert weighted - {"m_source.l_linear"} <= traced.keys()
    monkeypatch.setattr(layers._Taps, "record", nudged)
    for name, layer in traced.items():
        length = np.linalg.norm(layer["gradient"])
        nudges = {name: 1e-8 * layer["gradient"] / length}
        change = (waveform(case.trace(cotangent)) - wav) @ cotangent
        assert change / 1e-8 == pytest.approx(length, rel=1e-3), name


def test_layers_only_add_to_the_npz(tmp_path):
    [plain] = gradcheck("vocoder", export=tmp_path / "plain").exported
    [whole] = gradcheck("vocoder", export=tmp_path / "whole", layers=True).exported
    with np.load(plain) as few, np.load(whole) as many:
        assert all(np.array_equal(few[key], many[key]) for key in few if key != "manifest")
        [case] = json.loads(many["manifest"].tobytes())["cases"]
        kinds = ("output", "gradient")
        assert {*many} - {*few} == {f"chain/layers/{n}/{k}" for n in case["layers"] for k in kinds}
        assert case["layers"][:4] == ["unpack", "denorm", "embed", "blocks.0.depthwise"]


@pytest.mark.parametrize(
    ("place", "layer"),
    [("supertonic/v3-small/onnx/vocoder.onnx", "blocks.9"), ("nsf-hifigan/mini", "resblocks.14")],
)
def test_a_models_own_weights(shared, tmp_path, place, layer):
    [path] = gradcheck(model=shared / "oracles" / place, export=tmp_path, layers=True).exported
    with np.load(path) as oracle:
        output, gradient = (oracle[f"chain/layers/{layer}/{key}"] for key in ("output", "gradient"))
    assert output.shape == gradient.shape and output.any() and gradient.any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--layers"], "Give --export"),
        (["--export-format", "gguf"], "Give --export"),
        (["--layers", "--export", "out", "--component", "gelu"], "give --component vocoder"),
    ],
)
def test_flags_that_would_do_nothing_exit_2(cli, arguments, message):
    run = cli("gradcheck", *arguments)
    assert run.code == 2 and message in run.err
