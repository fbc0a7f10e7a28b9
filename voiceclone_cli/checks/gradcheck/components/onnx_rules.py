"""Each ONNX operator that has a pullback, as a graph of one node; and graphs of several.

A case is named after its operator, with any variant after a hyphen.
"""

import ast
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.gradcheck.case import Case, Cases, Draw, separately
from voiceclone_cli.formats.onnx import Node, OnnxFile, Port
from voiceclone_cli.graph.graph import Graph

NodeSpec = tuple[str, Sequence[str], Sequence[str], dict[str, Any]]  # op, in, out, attributes

OPSET = 19


def onnx_math_cases(draw: Draw) -> Cases:
    """ONNX arithmetic, activations and reductions."""
    x, a, b = draw.nonzero(2, 3, 4), draw(2, 1, 4), draw.nonzero(3, 1)
    for op in ("Add", "Sub", "Mul", "Div"):
        yield _node(op, a, b, wrt=(0, 1))
    for op in ("Atan", "Cos", "Erf", "Exp", "Neg", "Relu", "Sigmoid", "Sin", "Softplus", "Tanh"):
        yield _node(op, x)
    for op in ("Log", "Reciprocal", "Sqrt"):
        yield _node(op, abs(x))
    yield _node("Clip", x, None, 0.2)
    yield _node("Pow", x, 3.0)
    yield _node("PRelu", x, draw(3, 1))
    yield _node("LeakyRelu", x, alpha=0.2)
    yield _node("Softmax", x, axis=1)
    yield _node("Where", [True, False, False, True], a, b, wrt=(1, 2))
    yield _node("MatMul", x, draw(4, 5), wrt=(0, 1))
    yield _node("Gemm", draw(2, 3), draw(3, 4), wrt=(0, 1))
    turned: dict[str, Any] = {"alpha": 0.7, "beta": 1.3, "transA": 1, "transB": 1}
    yield _node("Gemm-turned", draw(3, 2), draw(4, 3), draw(4), wrt=(0, 1, 2), **turned)
    yield _node("ReduceSum", x, [0, -1], keepdims=0)
    yield _node("ReduceMean", x, [1])
    yield _node("CumSum", x, 1)


def onnx_shapes_cases(draw: Draw) -> Cases:
    """ONNX operators that move values."""
    x = draw(2, 3, 4)
    yield _node("Identity", x)
    yield _node("Cast", x, to=11)
    yield _node("Reshape", x, [0, -1])
    yield _node("Flatten", x, axis=2)
    yield _node("Squeeze", draw(2, 1, 3), [1])
    yield _node("Unsqueeze", x, [0, -1])
    yield _node("Transpose", x, perm=(2, 0, 1))
    yield _node("Expand", draw(3, 1), [2, 1, 4])
    yield _node("Tile", x, [1, 2, 3])
    yield _node("Concat", x, draw(2, 1, 4), wrt=(0, 1), axis=1)
    yield _node("Slice", x, [-1, 1], [-9, 3], [2, 1], [-2, 1])
    yield _node("Split", x, [1, 3], output=1, axis=2)
    yield _node("Gather", x, [2, 0, 2], axis=1)
    yield _node("ScatterND", x, [[1, 2], [0, 0]], draw(2, 4), wrt=(0, 2))
    yield _node("Pad", x, [0, 1, 2, 0, 0, 3], mode="reflect")
    yield _node("Resize-nearest", x, None, [1, 1, 2.5])
    yield _node("Resize-linear", x, None, None, [2, 5, 3], mode="linear")


def onnx_layers_cases(draw: Draw) -> Cases:
    """ONNX convolutions, norms, pooling, STFT and LSTM."""
    x, kernel = draw(2, 4, 7), draw.kernel(6, 2, 3)
    yield _node("Conv", x, kernel, draw(6), group=2, pads=(3, 1), dilations=(2,))
    yield _node("Conv-2d", draw(1, 2, 5, 4), draw.kernel(3, 2, 3, 2), strides=(2, 1))
    yield _node("ConvTranspose", x, draw.kernel(4, 3, 5), draw(3), strides=(3,), pads=(1, 2))
    yield _node("BatchNormalization", x, draw.positive(4), draw(4), draw(4), draw.positive(4))
    yield _node("LayerNormalization", x, draw.positive(4, 7), draw(4, 7), axis=1)
    yield _node("AveragePool", x, kernel_shape=(3,), strides=(3,), ceil_mode=1)
    yield _node("STFT", draw(2, 20), 3, draw.positive(8))
    lstm = (draw(5, 2, 3), draw(2, 16, 3) / 2, draw(2, 16, 4) / 2, draw(2, 32) / 2)
    for label, output in [("LSTM", 0), ("LSTM-last", 1)]:
        yield _node(label, *lstm, output=output, direction="bidirectional", hidden_size=4)


def onnx_graph_cases(draw: Draw) -> Cases:
    """Graphs that branch, and the patterns that are fused."""
    x = {"x": draw(1, 3, 6)}
    yield _graph(
        "convnext",
        """
        padded = Pad x widths mode='edge'; mixed = Conv padded taps group=3 dilations=(2,)
        rows = Transpose mixed perm=(0,2,1); normed = LayerNormalization rows gain
        columns = Transpose normed perm=(0,2,1); wide = Conv columns expand
        scaled = Div wide root_two; erf = Erf scaled; cdf = Add erf one; twice = Mul wide cdf
        gelu = Mul twice half; narrow = Conv gelu contract; branch = Mul gamma narrow
        y = Add x branch
        """,
        x,
        widths=[0, 0, 3, 0, 0, 1],
        taps=draw.kernel(3, 1, 3),
        gain=draw.positive(3),
        expand=draw.kernel(5, 3, 1),
        contract=draw.kernel(3, 5, 1),
        gamma=draw(1, 3, 1),
        root_two=math.sqrt(2),
        one=1.0,
        half=0.5,
    )
    yield _graph(
        "heads",
        """
        product = MatMul x weight; query = Add bias product; a,b = Split query halves axis=2
        first = Unsqueeze a outermost; second = Unsqueeze b outermost
        y = Concat first second axis=0
        """,
        x,
        weight=draw.matrix(6, 4),
        bias=draw(4),
        halves=[2, 2],
        outermost=[0],
    )
    yield _graph(
        "adain-snake",
        """
        mean = ReduceMean x time; centred = Sub x mean; square = Mul centred centred
        variance = ReduceMean square time; padded = Add variance epsilon; spread = Sqrt padded
        standard = Div centred spread; styled = Mul standard gain; angle = Mul frequency styled
        sine = Sin angle; squared = Pow sine two; ripple = Mul depth squared; y = Add styled ripple
        """,
        x | {"gain": draw(1, 3, 1)},
        time=[2],
        epsilon=1e-5,
        two=2.0,
        frequency=draw.positive(1, 3, 1),
        depth=draw.positive(1, 3, 1),
    )


def _node(
    label: str, *values: Any, wrt: Sequence[int] = (0,), output: int = 0, **attributes: Any
) -> Case:
    """`values` are the node's inputs, with None for one that is left out."""
    names = ["" if value is None else f"in{i}" for i, value in enumerate(values)]
    inputs = {names[i]: values[i] for i in wrt}
    weights = {n: value for n, value in zip(names, values, strict=True) if n and n not in inputs}
    outputs = [*(f"unused{i}" for i in range(output)), "y"]
    return _case(label, [(label.partition("-")[0], names, outputs, attributes)], inputs, weights)


def _graph(label: str, program: str, inputs: Mapping[str, Array], **weights: Any) -> Case:
    """`program` is statements like `output = Op input input key=value`, which end in `y`."""
    nodes = []
    for statement in program.strip().replace(";", "\n").splitlines():
        outputs, _, op, *words = statement.split()
        pairs = (word.split("=") for word in words if "=" in word)
        attributes = {key: ast.literal_eval(value) for key, value in pairs}
        nodes.append((op, [w for w in words if "=" not in w], outputs.split(","), attributes))
    return _case(label, nodes, inputs, weights)


def _case(
    label: str, nodes: Sequence[NodeSpec], inputs: Mapping[str, Array], weights: Mapping[str, Any]
) -> Case:
    arrays = {name: np.asarray(value) for name, value in weights.items()}
    parsed = [Node(op, op, tuple(ins), tuple(outs), options) for op, ins, outs, options in nodes]
    ports = {name: Port(x.shape, x.dtype) for name, x in inputs.items()}
    graph = Graph(OnnxFile(label, OPSET, parsed, arrays, ports, ["y"], {}), np.float64)

    def op(*values: Array) -> Any:
        outputs, pullback = graph.vjp(dict(zip(inputs, values, strict=True)), inputs)
        return separately(outputs["y"], lambda grad: pullback({"y": grad}), inputs)

    return Case(label, op, inputs, arrays | {"opset": OPSET, "nodes": parsed})
