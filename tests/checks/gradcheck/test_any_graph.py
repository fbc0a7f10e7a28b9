"""`gradcheck --onnx`"""

import json
import re
import warnings
from collections import Counter
from dataclasses import replace
from functools import wraps

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx.backend.test.case.node import collect_testcases

from voiceclone_cli.api.gradcheck import gradcheck
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.graph.passes import fusion
from voiceclone_cli.graph.rules.rule import RULES

CHAIN = """
    (float[batch, time, 3] x, float[3] gain) => (float[batch, time, 3] y) {
        scaled = Mul(x, gain)
        bent = Tanh(scaled)
        wave = Sin(bent)
        again = Tanh(wave)
        y = Add(again, x)
    }"""


@pytest.fixture
def graph(tmp_path):
    """Save a graph given in ONNX's text form. Each node is named after its output."""

    def save(text, opset=19):
        model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]> g {text}')
        for node in model.graph.node:
            node.name = f"/{node.output[0]}"
        onnx.save(model, tmp_path / "g.onnx")
        return tmp_path / "g.onnx"

    return save


@pytest.fixture
def plant(monkeypatch):
    """Pass an operator's output and its pullback's result through `value` and `slope`."""

    def change(op, value=lambda y: y, slope=lambda grad: grad):
        real = RULES[op].function

        @wraps(real)
        def function(*inputs, **attributes):
            y, pullback = real(*inputs, **attributes)
            return value(y), lambda grad: slope(pullback(grad))

        monkeypatch.setitem(RULES, op, replace(RULES[op], function=function))

    return change


def faults(report):
    assert not report.passed
    return [(fault.direction, fault.node) for fault in report.faults]


def test_inputs_come_from_the_graphs_own_shapes(cli, graph):
    run = cli("gradcheck", "--onnx", graph(CHAIN), "--json")
    report = json.loads(run.out)
    assert (run.code, report["inputs"]) == (0, {"x": [2, 5, 3], "gain": [3]})
    assert [(each["name"], each["passed"]) for each in report["parity"]] == [("y", True)]
    assert [(f["input"], f["count"]) for f in report["components"][0]["findings"]] == [
        ("x", 30),
        ("gain", 3),
    ]


def test_wrt_names_an_input_or_an_inner_tensor(graph, plant):
    plant("Sin", slope=lambda grad: 2 * grad)
    assert faults(gradcheck(onnx=graph(CHAIN), wrt="gain")) == [("backward", "/wave")]
    assert gradcheck(onnx=graph(CHAIN), wrt="wave").passed


@pytest.mark.parametrize(
    "slope", [lambda g: 1.001 * g, lambda g: 0 * g, lambda g: g * np.nan, lambda g: g[..., :2]]
)
def test_a_wrong_pullback_is_traced_to_its_first_node(graph, plant, slope):
    plant("Tanh", slope=slope)
    report = gradcheck(onnx=graph(CHAIN))
    assert faults(report) == [("backward", "/bent")] and report.parity[0].passed


def test_a_wrong_forward_rule_is_traced_though_its_pullback_fits_it(cli, graph, plant):
    plant("Sin", value=lambda y: 1.02 * y, slope=lambda grad: 1.02 * grad)
    report = gradcheck(onnx=graph(CHAIN))
    assert faults(report) == [("forward", "/wave")] and report.components[0].passed
    run = cli("gradcheck", "--onnx", "g.onnx")
    assert run.code == 1
    assert "first node at fault in the forward pass is Sin '/wave' (node 2)" in run.err


def test_a_rule_that_raises_is_a_finding(graph, plant):
    plant("Sin", value=lambda y: y.reshape(7))
    assert faults(gradcheck(onnx=graph(CHAIN))) == [("forward", "/wave")]


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_a_fault_in_a_fused_kernel_is_traced_to_where_it_ends(graph, monkeypatch, direction):
    def snake(*arguments, real=fusion.snake, **keywords):
        y, pullback = real(*arguments, **keywords)
        return y + (direction == "forward"), lambda g: pullback(g) * (1 + (direction == "backward"))

    monkeypatch.setattr(fusion, "snake", snake)
    path = graph("""(float[1, 2, 4] x) => (float[1, 2, 4] y)
        <float[1, 2, 1] frequency = {1.5, 0.5}, float[1, 2, 1] depth = {1, 2}, float two = {2}> {
        start = Cos(x)
        angle = Mul(frequency, start)
        sine = Sin(angle)
        squared = Pow(sine, two)
        ripple = Mul(depth, squared)
        snake = Add(start, ripple)
        y = Neg(snake)
    }""")
    assert faults(gradcheck(onnx=path)) == [(direction, "/snake")]


def test_no_node_is_blamed_for_a_graph_that_amplifies_rounding(cli, graph):
    path = graph("""(float[9] x) => (float[9] y) <float huge = {1e14}> {
        scaled = Mul(x, huge)
        shifted = Add(scaled, x)
        y = Sin(shifted)
    }""")
    run = cli("gradcheck", "--onnx", path, "--json")
    report = json.loads(run.out)
    assert not report["parity"][0]["passed"] and not report["components"][0]["passed"]
    assert (run.code, report["faults"]) == (1, []) and "Every node is right alone" in run.err


def test_a_tiny_gradient_cannot_hide_behind_the_absolute_tolerance(graph, plant):
    path = graph("""(float[4] x) => (float[4] y) <float small = {1e-7}> {
        wave = Sin(x)
        y = Mul(wave, small)
    }""")
    assert gradcheck(onnx=path).passed
    plant("Sin", slope=lambda grad: 1.1 * grad)
    assert faults(gradcheck(onnx=path)) == [("backward", "/wave")]


def test_zeros_on_a_kink_are_no_fault(graph, plant, tmp_path):
    path = graph("(float[n] x) => (float[n] y) { a = Relu(x)  b = Relu(a)  y = Sin(b) }")
    np.savez(given := tmp_path / "in.npz", x=[0.0, -1.0, 2.0])
    assert gradcheck(onnx=path, inputs=given).passed
    plant("Sin", slope=lambda grad: 2 * grad)
    assert faults(gradcheck(onnx=path, inputs=given)) == [("backward", "/y")]


@pytest.mark.parametrize(
    "text",
    [
        "(float[n] x) => (float[n] y) { y = Log(x) }",
        "(float[n] x, int64[0] axes) => (float[1] y) { y = ReduceSum(x, axes) }",
        "(float x) => (float y) { y = Exp(x) }",
        "(double[2, n] x) => (double[2, n] y) { y = Erf(x) }",
        "(float16[n] x) => (float16[n] y) { y = Tanh(x) }",
        "(float[a] x, float[b] z) => (float[a] y) { y = Mul(x, z) }",
        "(float[1, 3] x, int64[n] i) => (float[n, 3] y) { y = Gather(x, i) }",
        "(float[n] x, bool[n] m) => (float[n] y) { e = Exp(x)  y = Where(m, x, e) }",
        "(float[1, 2, t] x, float[3, 2, 40] w) => (float[1, 3, u] y) { y = Conv(x, w) }",
        "(float[n] x) => (float[n] y, int64[1] s, z) { y = Sin(x) s = Shape(x) z = Cos(x) }",
    ],
)
def test_awkward_inputs_are_found(graph, text):
    report = gradcheck(onnx=graph(text))
    assert report.passed and report.components[0].count


RESHAPE = (
    "(float[6, 7] x, int64[2] shape) => (float[a, b] y) { y = Reshape<allowzero = 1>(x, shape) }"
)


def test_the_user_gives_the_inputs_that_cannot_be_made(cli, graph, tmp_path):
    run = cli("gradcheck", "--onnx", graph(RESHAPE))
    assert run.code == 2 and "Could not make 'shape' (int64 [2])" in run.err
    assert "give --inputs" in run.err
    np.savez(tmp_path / "in.npz", shape=np.array([21, 2], np.int32))
    run = cli("gradcheck", "--onnx", "g.onnx", "--inputs", "in.npz", "--export", "oracle")
    assert run.code == 0
    assert np.load(tmp_path / "oracle/graph.npz")["y/output"].shape == (21, 2)


def test_a_mask_of_infinities_is_held_fixed(graph, tmp_path):
    path = graph("(float[3] x, float[3] mask) => (float[3] y) { a = Add(x, mask) y = Softmax(a) }")
    np.savez(tmp_path / "in.npz", mask=[0, -np.inf, 0])
    report = gradcheck(onnx=path, inputs=tmp_path / "in.npz")
    assert report.passed and [each.input for each in report.components[0].findings] == ["x"]


def test_given_inputs_are_used_and_set_the_sizes_of_the_rest(graph, tmp_path):
    path = graph("(float[n] x, float[n] z, bool[n] m) => (float[n] y) { y = Where(m, x, z) }")
    np.savez(tmp_path / "in.npz", x=np.arange(9.0), m=np.ones(9, bool))
    report = gradcheck(onnx=path, inputs=tmp_path / "in.npz", export=tmp_path)
    assert report.passed and report.inputs["z"] == [9]
    np.testing.assert_array_equal(np.load(report.exported[0])["y/output"], np.arange(9))


@pytest.mark.parametrize(
    ("text", "arguments", "arrays", "message"),
    [
        (CHAIN, ["--wrt", "gane"], None, "Did you mean 'gain'?"),
        (CHAIN, ["--component", "gelu"], None, "leave out --onnx"),
        (CHAIN, [], {"gane": [1.0]}, "Did you mean 'gain'?"),
        (CHAIN, [], {"gain": [1.0]}, "has the shape [1], but"),
        (CHAIN, [], {"gain": [1, np.nan, 3]}, "NaN or do not fit float32"),
        (RESHAPE, [], {"shape": [21.5, 2]}, "do not fit int64"),
        ("(float[n] x) => (float[n] y) { y = Log(x) }", [], {"x": [-1.0]}, "does not run on these"),
        ("(float[] x) => (float[] y) { y = Sin(x) }", [], None, "no shape for its input 'x'"),
        ("(float[n] x) => (float[n] y) { y = Floor(x) }", [], None, "no gradient for 'x'"),
        ("(float[n] x) => (float[n] y) { y = Acos(x) }", [], None, "lacks: Acos"),
        ("(float[n] x, string[1] s) => (float[n] y) { y = Sin(x) }", [], None, "input 's' is not"),
        (
            "(float[n] x, float p) => (float[n] y) { y = Pow(x, p) }",
            ["--wrt", "p"],
            None,
            "Pow has",
        ),
    ],
)
def test_bad_input_exits_2(cli, graph, tmp_path, text, arguments, arrays, message):
    if arrays:
        np.savez(tmp_path / "in.npz", **arrays)
    run = cli(
        "gradcheck", "--onnx", graph(text), *arguments, *["--inputs", "in.npz"] * bool(arrays)
    )
    assert (run.code, run.out) == (2, "") and message in run.err


@pytest.mark.slow
def test_campplus(campplus, plant):
    assert gradcheck(onnx=campplus).passed
    plant("Sigmoid", slope=lambda grad: 1.5 * grad)
    [fault] = gradcheck(onnx=campplus).faults
    ops = [node.op_type for node in onnx.load(campplus).graph.node]
    assert (fault.direction, fault.index) == ("backward", ops.index("Sigmoid"))


# What we do not claim, and what has no slope to check.
NOT_CHECKED = "lacks|opset|no floating-point input|no gradient|ordinary numbers|NaN|empty"


@pytest.mark.slow
def test_the_onnx_packages_own_cases(tmp_path):
    """Each either passes or is refused, and every operator that has a pullback passes some."""
    passed = Counter()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = collect_testcases(None)
    for case in cases:
        graph, values = case.model.graph, case.data_sets[0][0]
        ops = {node.op_type for node in graph.node}
        if len(graph.node) > 1 or not ops <= RULES.keys():
            continue
        model = onnx.ModelProto.FromString(case.model.SerializeToString())
        if ops == {"LayerNormalization"}:
            del model.graph.output[1:]  # the statistics, which only training reads
        arrays = [
            onnx.numpy_helper.to_array(v) if isinstance(v, onnx.TensorProto) else v for v in values
        ]
        if not all(isinstance(x, np.ndarray | np.generic) for x in arrays):
            continue
        onnx.save(model, tmp_path / "case.onnx")
        np.savez(
            tmp_path / "in.npz", **{p.name: x for p, x in zip(graph.input, arrays, strict=True)}
        )
        try:
            report = gradcheck(onnx=tmp_path / "case.onnx", inputs=tmp_path / "in.npz", threads=1)
        except InputError as refusal:
            assert re.search(NOT_CHECKED, str(refusal)), case.name
            continue
        assert report.passed, (case.name, report.faults)
        passed.update(ops)
    # The cases of Cast all hold NaN.
    assert {op for op, rule in RULES.items() if rule.gradients} - passed.keys() <= {"Cast"}
