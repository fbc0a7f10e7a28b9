"""A port's view of an export: the documented keys, and none of our code."""

import json
import math

import numpy as np
import pytest

from voiceclone_cli.api.gradcheck import gradcheck, list_components
from voiceclone_cli.checks.gradcheck.case import Draw
from voiceclone_cli.checks.gradcheck.differences import Evaluation
from voiceclone_cli.checks.gradcheck.export import write_export
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS


def read(path):
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    return arrays, json.loads(arrays["manifest"].tobytes())


def constants_of(arrays, case):
    prefix = f"{case['name']}/weights/"
    weights = {key.removeprefix(prefix): x for key, x in arrays.items() if key.startswith(prefix)}
    return weights | case["settings"]


def causal_conv(x, c, name):
    weight, dilation = c[f"{name}.weight"], c.get(f"{name}.dilation", 1)
    y = np.tile(c[f"{name}.bias"], (len(x), 1))
    for t, tap in np.ndindex(len(x), weight.shape[2]):
        row = x[max(t - dilation * (weight.shape[2] - 1 - tap), 0)]
        y[t] += weight[:, 0, tap] * row if f"{name}.groups" in c else weight[:, :, tap] @ row
    return y


def ported_vocoder(latent, c):
    factor, frames = c["factor"], latent.shape[1]
    x = np.empty((frames * factor, len(latent) // factor))
    for channel, r, t in np.ndindex(x.shape[1], factor, frames):
        x[t * factor + r, channel] = latent[channel * factor + r, t]
    x = causal_conv(x / c["denorm.scale"] * c["denorm.deviation"] + c["denorm.mean"], c, "embed")
    for block in ("blocks.0", "blocks.1", "blocks.2"):
        y = causal_conv(x, c, f"{block}.depthwise")
        y = y - y.mean(1, keepdims=True)
        y /= np.sqrt(y.var(1, keepdims=True) + c[f"{block}.norm.epsilon"])
        y = y * c[f"{block}.norm.gain"] + c[f"{block}.norm.bias"]
        y = y @ c[f"{block}.expand.weight"] + c[f"{block}.expand.bias"]
        y *= (1 + np.vectorize(math.erf)(y / math.sqrt(2))) / 2
        y = y @ c[f"{block}.contract.weight"] + c[f"{block}.contract.bias"]
        x = x + c[f"{block}.gamma"] * y
    x = (x - c["batch_norm.mean"]) / np.sqrt(c["batch_norm.variance"] + c["batch_norm.epsilon"])
    x = causal_conv(x * c["batch_norm.gain"] + c["batch_norm.bias"], c, "head")
    return (np.where(x > 0, x, c["slope"] * x) @ c["to_samples.weight"]).ravel()


def test_an_independent_vocoder_reproduces_the_export(tmp_path):
    [path] = gradcheck("vocoder", export=tmp_path / "new folder", seed=3).exported
    arrays, manifest = read(path)
    assert (path.name, arrays["version"], manifest["seed"]) == ("vocoder.npz", 1, 3)
    assert manifest["passed"] and manifest["description"] == list_components()["vocoder"]

    [case] = manifest["cases"]
    constants, latent = constants_of(arrays, case), arrays["chain/input/latent"]
    assert np.ptp(constants["blocks.0.gamma"]) > 0.1
    np.testing.assert_allclose(
        ported_vocoder(latent, constants), arrays["chain/output"], atol=1e-12
    )

    nudge = 1e-6 * np.random.default_rng(0).standard_normal(latent.shape)
    change = ported_vocoder(latent + nudge, constants) - ported_vocoder(latent - nudge, constants)
    slope = np.vdot(arrays["chain/gradient/latent"], nudge)
    assert change @ arrays["chain/cotangent"] / 2 == pytest.approx(slope, rel=1e-6)


@pytest.mark.parametrize("name", COMPONENTS)
def test_every_component_exports_plain_row_major_arrays(name, tmp_path):
    points = []
    for case in COMPONENTS[name].cases(Draw(0)):
        y, *pullbacks = case.op(*case.inputs.values())
        gradients = {key: pull(y) for key, pull in zip(case.inputs, pullbacks, strict=True)}
        points.append(Evaluation(case, y, y, gradients))
    arrays, manifest = read(write_export(tmp_path, COMPONENTS[name], points, 0, True))

    assert {x.dtype.name for x in arrays.values()} <= {"float64", "int64", "uint8", "bool"}
    assert all(x.flags.c_contiguous for x in arrays.values())
    for case, point in zip(manifest["cases"], points, strict=True):
        assert constants_of(arrays, case).keys() == point.case.constants.keys()
        np.testing.assert_array_equal(arrays[f"{case['name']}/output"], point.output)
        for key in case["inputs"]:
            shapes = {
                arrays[f"{case['name']}/{kind}/{key}"].shape for kind in ("input", "gradient")
            }
            assert len(shapes) == 1
