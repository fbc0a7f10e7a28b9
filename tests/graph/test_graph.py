from collections import Counter

import numpy as np
import onnx
import pytest

from tests.support import assert_pullback, distance
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.formats.onnx import read_onnx
from voiceclone_cli.formats.onnx_outline import Outline
from voiceclone_cli.graph.graph import load_graph
from voiceclone_cli.graph.passes.fusion import fuse
from voiceclone_cli.graph.plan import make_plan
from voiceclone_cli.graph.program import compile_program
from voiceclone_cli.graph.runtime import Session

# An instance norm, a snake and a feed-forward layer, as exporters spell them.
SPELLED_OUT = """
    mean = ReduceMean<axes = [2]>(x)
    centred = Sub(x, mean)
    square = Mul(centred, centred)
    variance = ReduceMean<axes = [2]>(square)
    safe = Add(variance, epsilon)
    deviation = Sqrt(safe)
    standard = Div(centred, deviation)
    styled = Mul(style, standard)
    phase = Mul(alpha, styled)
    wave = Sin(phase)
    squared = Pow(wave, two)
    ripple = Mul(alpha, squared)
    snaked = Add(styled, ripple)
    hidden = Conv(snaked, w1)
    scaled = Div(hidden, root_two)
    erf = Erf(scaled)
    raised = Add(erf, one)
    doubled = Mul(hidden, raised)
    gelu = Mul(doubled, half)
    y = Conv(gelu, w2)
"""


@pytest.fixture
def spelled_out(model):
    numbers = {"epsilon": 1e-5, "two": 2.0, "root_two": 2**0.5, "one": 1.0, "half": 0.5}
    inputs = "float[1, 4, T] x, float[1, 4, 1] style"
    return model(SPELLED_OUT, inputs, alpha=(1, 4, 1), w1=(6, 4, 1), w2=(4, 6, 1), **numbers)


@pytest.fixture
def feed(rng):
    return {"x": rng.standard_normal((1, 4, 9)), "style": rng.standard_normal((1, 4, 1))}


def test_known_patterns_are_fused(spelled_out):
    program = compile_program(read_onnx(spelled_out), np.float32)
    plan = make_plan(fuse(program.steps, program.constants), ["y"], [])
    ops = Counter(instruction.step.op for instruction in plan)
    assert ops == {"Standardize": 1, "Mul": 1, "Snake": 1, "FeedForward": 1}


def test_fused_steps_and_the_tensors_inside_them_equal_onnxruntime(spelled_out, feed):
    names = ["y", "variance", "wave", "erf"]
    expected = Session.of_outline(Outline(spelled_out), [], names, 1)(feed)
    for name, value in load_graph(spelled_out)(feed, names).items():
        assert value.dtype == np.float32
        assert distance(value, expected[name]) < 1e-5


@pytest.mark.parametrize("name", ["x", "style", "wave"])
def test_gradients_reach_inputs_and_injected_tensors(spelled_out, feed, name):
    graph = load_graph(spelled_out, np.float64)
    feed = feed | graph(feed, [name])
    _, pullback = graph.vjp(feed, [name])
    assert_pullback(
        lambda value: graph(feed | {name: value})["y"],
        feed[name],
        lambda grad: pullback({"y": grad})[name],
    )


def test_what_does_not_vary_is_computed_once(spelled_out, feed):
    graph = load_graph(spelled_out)
    fixed = graph.precompute({"x": feed["x"]}, varying=["style"])
    assert list(fixed) == ["standard"]
    assert np.array_equal(graph(fixed | {"style": feed["style"]})["y"], graph(feed)["y"])


def test_a_part_runs_alone_in_onnxruntime(spelled_out, feed):
    inner = load_graph(spelled_out)(feed, ["styled", "gelu"])
    part = Session.of_part(read_onnx(spelled_out), "styled", "gelu")
    assert distance(part({"styled": inner["styled"]})["gelu"], inner["gelu"]) < 1e-5


def test_a_residual_image_network_equals_onnxruntime(model, rng):
    """The shape of a ResNet speaker encoder, in the oldest opset that we read."""
    body = """
        turned = Transpose<perm = [0, 2, 1]>(x)
        image = Unsqueeze(turned, axis)
        stem = Conv<pads = [1, 1, 1, 1]>(image, w1)
        active = Relu(stem)
        branch = Conv<pads = [1, 1, 1, 1], strides = [2, 2]>(active, w2)
        shortcut = Conv<strides = [2, 2]>(active, w3)
        joined = Add(branch, shortcut)
        pooled = ReduceMean<axes = [-1], keepdims = 0>(joined)
        flat = Flatten(pooled)
        y = Gemm<transB = 1>(flat, w4)
    """
    weights = {"w1": (3, 1, 3, 3), "w2": (5, 3, 3, 3), "w3": (5, 3, 1, 1), "w4": (7, 20)}
    path, x = model(body, "float[1, T, 8] x", 13, axis=[1], **weights), rng.normal(size=(1, 11, 8))
    graph = load_graph(path, np.float64)
    outputs, pullback = graph.vjp({"x": x}, ["x"])
    assert distance(outputs["y"], Session.open(path, 1)({"x": x})["y"]) < 1e-5
    assert_pullback(lambda x: graph({"x": x})["y"], x, lambda grad: pullback({"y": grad})["x"])


@pytest.mark.parametrize(
    ("body", "opset", "named"),
    [
        ("y = Hardmax(x)", 17, "lacks: Hardmax"),
        ("y = com.microsoft.Gelu(x)", 17, "com.microsoft.Gelu"),
        ("y = Relu<sharpness = 2>(x)", 17, "Relu with attribute sharpness"),
        ('y = Resize<mode = "cubic">(x, , w)', 17, "Resize with mode = cubic"),
        ("y = Conv(x, x)", 17, "Conv with weights that are not constants"),
        ("y = Relu(x)", 11, "opset 11"),
    ],
)
def test_what_we_lack_is_refused_at_load_by_name(model, body, opset, named):
    with pytest.raises(InputError, match=rf"model\.onnx.*{named}"):
        load_graph(model(body, opset=opset, w=(3,)))


def test_a_missing_pullback_is_an_error_but_a_step_function_gives_zeros(model, feed):
    x = {"x": np.abs(feed["x"])}
    with pytest.raises(InputError, match="Pow has no pullback to its input 1"):
        load_graph(model("y = Pow(x, x)")).vjp(x, ["x"])
    _, pullback = load_graph(model("y = Round(x)")).vjp(x, ["x"])
    assert np.array_equal(pullback({"y": x["x"]})["x"], np.zeros((1, 4, 9)))


def test_mistaken_names_and_shapes_are_refused(spelled_out, feed):
    graph = load_graph(spelled_out)
    with pytest.raises(InputError, match="needs a value for 'style'"):
        graph({"x": feed["x"]})
    with pytest.raises(InputError, match="no tensor named 'stile'"):
        graph(feed | {"stile": feed["style"]})
    with pytest.raises(InputError, match=r"shape \(3,\) was given for 'y'"):
        graph.vjp(feed, ["x"])[1]({"y": np.ones(3)})


def test_a_cut_off_file_gets_the_remedy(spelled_out):
    spelled_out.write_bytes(spelled_out.read_bytes()[:-40])
    for load in (load_graph, lambda path: Session.open(path, 1)):
        with pytest.raises(InputError, match="fetch it again"):
            load(spelled_out)


def test_external_weights_cannot_come_from_outside_the_folder(model, tmp_path):
    proto = onnx.load(model("y = Add(x, w)", w=(1,)))
    onnx.save(
        proto, tmp_path / "split.onnx", save_as_external_data=True, location="w", size_threshold=0
    )
    assert load_graph(tmp_path / "split.onnx").outputs == ["y"]

    proto.graph.initializer[0].external_data[0].value = "../w"
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/model.onnx").write_bytes(proto.SerializeToString())
    with pytest.raises(InputError, match="outside"):
        load_graph(tmp_path / "inner/model.onnx")


@pytest.mark.parametrize("frames", [130, 417])
def test_campplus_equals_onnxruntime(shared, rng, frames):
    path, feed = (
        shared / "encoders/campplus_zh_en_advanced.onnx",
        {"feature": rng.normal(size=(1, frames, 80))},
    )
    assert (
        distance(load_graph(path)(feed)["embedding"], Session.open(path, 1)(feed)["embedding"])
        < 1e-4
    )


def test_an_input_of_the_wrong_shape_is_named_with_both_shapes(spelled_out, feed):
    graph = load_graph(spelled_out)
    with pytest.raises(InputError, match=r"'style' has shape \(1, 1, 1\), .* \[1, 4, 1\]"):
        graph(feed | {"style": np.ones((1, 1, 1))})
    with pytest.raises(InputError, match=r"'style' \(1, 4, 1\), 'standard' \(1, 5, 9\)"):
        graph(feed | {"standard": np.ones((1, 5, 9))})


def test_unrelated_axes_may_share_a_name(model):
    graph = load_graph(model("y = Concat<axis = 0>(x, z)", "float[N] x, float[N] z"))
    assert graph({"x": np.ones(2), "z": np.ones(3)})["y"].shape == (5,)


def test_whole_numbers_for_a_float_input_are_floats(model):
    graph = load_graph(model("y = Div(x, z)", "float[1] x, float[1] z"))
    outputs, pullback = graph.vjp({"x": [1], "z": [2]}, ["z"])
    assert (outputs["y"], pullback({"y": [1]})["z"]) == (0.5, -0.25)
