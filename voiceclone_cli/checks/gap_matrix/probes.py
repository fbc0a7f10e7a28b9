"""Tiny graphs for ggml to differentiate, each beside the same function in our own ops."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from voiceclone_cli.base.types import Array, Op, Vjp
from voiceclone_cli.checks.gap_matrix import recipes
from voiceclone_cli.checks.gap_matrix.builder import F32, FLOAT_BYTES, Builder, GgmlTensor, Probe
from voiceclone_cli.checks.gradcheck.case import Draw
from voiceclone_cli.checks.gradcheck.components.supertonic import convnext_cases
from voiceclone_cli.ops import activations, arithmetic, elementary, norms, reductions, shapes
from voiceclone_cli.ops.compose import identity, sequential
from voiceclone_cli.ops.conv.layers import Conv, ConvTranspose
from voiceclone_cli.ops.gelu import gelu
from voiceclone_cli.ops.linear import matmul

Probes = Iterator[tuple[str, Probe]]  # a name comes once for each of its probes

# Unequal, so that no axes can swap; and rows that fill a SIMD register and leave some over.
FRAMES, CHANNELS = 6, 19
EPSILON, SLOPE = 1e-6, 0.1
_AVERAGE = 1  # enum ggml_op_pool
_TRANSPOSE = partial(shapes.transpose, order=(1, 0))


def op_probes(draw: Draw) -> Probes:
    """The probes of single ops, named after the ggml op."""
    yield from _elementwise(draw)
    yield from _binary(draw)
    yield from _rows(draw)
    yield from _layouts(draw)
    yield from _convolutions(draw)


def limit_probes(draw: Draw) -> Probes:
    """Forms that a port is likely to write, of ops whose plain form has a backward pass."""
    x, row, column = draw(FRAMES, CHANNELS), draw(CHANNELS), draw.positive(FRAMES, 1)
    for op, ours in {"sub": arithmetic.subtract, "div": arithmetic.divide}.items():
        yield f"{op.upper()} by a broadcast operand", _as_right(op, ours, x, column)
    yield (
        "PERMUTE or TRANSPOSE straight after CONT",
        Probe(x, lambda g, x: g.transpose(g.cont(x)), _TRANSPOSE),
    )
    yield (
        "PERMUTE or TRANSPOSE straight after MUL",
        Probe(x, lambda g, x: g.transpose(g.mul(x, row)), _chain(_times(row), _TRANSPOSE)),
    )

    def plus_mean(x: Array) -> Vjp:
        mean, pull_mean = reductions.mean(x, (1,), keepdims=True)
        return x + mean, lambda grad: grad + pull_mean(grad.sum(1, keepdims=True))

    yield (
        "MEAN of a tensor that is also used later",
        Probe(x, lambda g, x: g.add(x, g.mean(x)), plus_mean),
    )
    weight = draw.kernel(4, FRAMES, 3)
    half = weight.astype(np.float16)
    yield (
        "ggml_conv_1d, which works in float16",
        Probe(
            x,
            lambda g, x: g.conv_1d(half, x, 1, 0, 1),
            _chain(_TRANSPOSE, Conv(weight), _TRANSPOSE),
        ),
    )


def recipe_probes(draw: Draw) -> Probes:
    """The probes of the recipes, named as in `ggml.toml`."""

    def probe(x: Array, recipe: Callable[..., GgmlTensor], ours: Op, *arguments: Any) -> Probe:
        return Probe(x, lambda g, x: recipe(g, x, *arguments), ours)

    x = draw.nonzero(FRAMES, CHANNELS)
    standardize = partial(norms.standardize, axis=-1, epsilon=EPSILON)
    yield "NORM", probe(x + 3, recipes.norm, standardize, CHANNELS, EPSILON)
    for sweep in (np.linspace(-8, 8, 2001)[None], np.array([[-1000.0, -100, -20, 20, 100, 1000]])):
        yield "GELU_ERF", probe(sweep, recipes.gelu, gelu)
        yield "TANH", probe(sweep, recipes.tanh, activations.tanh, *sweep.shape)
    for slopes in (np.array([SLOPE]), draw(CHANNELS)):
        prelu: Any = partial(activations.prelu, slopes=slopes)
        yield "LEAKY_RELU", probe(x, recipes.prelu, prelu, slopes)
    running_sum = partial(reductions.running_sum, axis=1)
    yield "CUMSUM", probe(x, recipes.running_sum, running_sum, CHANNELS)

    for kernel, stride, padding in [(16, 8, 4), (4, 2, 1), (7, 3, 0)]:
        weight = draw.kernel(CHANNELS, 5, kernel)
        ours = ConvTranspose(weight, stride=stride, padding=padding)
        arguments = (FRAMES, weight, stride, padding)
        yield "CONV_TRANSPOSE_1D", probe(x, recipes.conv_transpose, ours, *arguments)

    edge = partial(shapes.pad, widths=[(4, 0)], mode="edge")
    yield "edge pad", probe(x, recipes.pad, edge, FRAMES, (4, 0), "edge")
    for mode in ("reflect", "constant"):
        padded = partial(shapes.pad, widths=[(3, 2)], mode=mode)
        yield "reflect or zero pad", probe(x, recipes.pad, padded, FRAMES, (3, 2), mode)
    taps = draw.kernel(CHANNELS, 1, 3)
    depthwise = _chain(edge, Conv(taps, dilation=2, groups=CHANNELS))
    yield "causal depthwise", probe(x, recipes.causal_depthwise, depthwise, FRAMES, taps, 2)
    for case in convnext_cases(draw):
        x = case.inputs["x"]
        yield "ConvNeXt block", probe(x, recipes.convnext, case.op, len(x), case.constants)


def baseline(draw: Draw) -> Probe:
    """The identity, which tests only the loss that every probe ends in."""
    return Probe(draw(FRAMES, CHANNELS), lambda g, x: x, lambda x: (x, identity))


def _elementwise(draw: Draw) -> Probes:
    x = 2 * draw.nonzero(FRAMES, CHANNELS) * draw.positive(FRAMES, CHANNELS)

    def silu(x: Array) -> Vjp:
        gate, pull_gate = activations.sigmoid(x)
        return x * gate, lambda grad: grad * gate + pull_gate(grad * x)

    anywhere: dict[str, Op] = {
        "abs": _times(np.sign(x)),
        "cos": elementary.cos,
        "dup": _times(1),
        "exp": elementary.exp,
        "gelu_erf": gelu,
        "neg": elementary.negate,
        "relu": activations.relu,
        "sigmoid": activations.sigmoid,
        "silu": silu,
        "sin": elementary.sin,
        "softplus": activations.softplus,
        "sqr": partial(arithmetic.power, exponent=np.array(2.0)),
        "tanh": activations.tanh,
    }
    for op, ours in anywhere.items():
        yield _one_call(op, x, ours)
    yield _one_call("log", abs(x), elementary.log)
    yield _one_call("sqrt", abs(x), elementary.sqrt)
    yield _one_call("scale", x, _times(1.7), 1.7)
    yield _one_call("leaky_relu", x, partial(activations.leaky_relu, slope=SLOPE), SLOPE, False)
    yield _one_call("clamp", x, partial(elementary.clip, low=-1, high=2), -1, 2)
    yield _one_call("cpy", x, _times(1), np.zeros_like(x))
    # A custom op is a C callback, and there is no way to give ggml its derivative.
    yield _one_call("map_custom1", x, _times(1), None, 1, None)


def _binary(draw: Draw) -> Probes:
    x, other = draw.nonzero(2, FRAMES, CHANNELS)
    operations = {
        "add": arithmetic.add,
        "sub": arithmetic.subtract,
        "mul": arithmetic.multiply,
        "div": arithmetic.divide,
    }
    for op, ours in operations.items():
        yield _one_call(op, x, partial(_left, ours, other[0]), other[0])
        yield op.upper(), _as_right(op, ours, other, x)
    for op in ("add", "mul"):
        yield op.upper(), _as_right(op, operations[op], other, x[0])

    weight = draw(5, CHANNELS)
    product = partial(_left, matmul, weight.T)
    yield "MUL_MAT", Probe(x, lambda g, x: g.mul_mat(weight, x), product)
    yield _one_call("mul_mat", x, _chain(product, _TRANSPOSE), weight)


def _rows(draw: Draw) -> Probes:
    x = draw(FRAMES, CHANNELS)
    rms_norm = _chain(norms.unit_length, _times(CHANNELS**0.5))
    yield _one_call("norm", x, partial(norms.standardize, axis=-1, epsilon=EPSILON), EPSILON)
    yield _one_call("rms_norm", x, rms_norm, 0)
    yield _one_call("soft_max", x, activations.softmax)
    yield _one_call("mean", x, partial(reductions.mean, axes=(1,)))
    yield _one_call("sum_rows", x, partial(reductions.total, axes=(1,)))
    yield _one_call("cumsum", x, partial(reductions.running_sum, axis=1))
    pool = partial(reductions.average_pool, axis=1, size=3, stride=2)
    yield _one_call("pool_2d", x, pool, _AVERAGE, 3, 1, 2, 1, 0, 0)


def _layouts(draw: Draw) -> Probes:
    x, cube, rows = draw(FRAMES, CHANNELS), draw(2, 3, 4), np.array([4, 0, 4, 1])
    row_bytes = CHANNELS * FLOAT_BYTES
    yield "RESHAPE", _one_call("reshape_3d", x, _times(1), CHANNELS, 2, FRAMES // 2)[1]
    yield _one_call("permute", cube, partial(shapes.transpose, order=(1, 2, 0)), 1, 2, 0, 3)
    yield _one_call("transpose", x, _TRANSPOSE)
    yield "CONT", Probe(x, lambda g, x: g.cont(g.transpose(x)), _TRANSPOSE)
    window = partial(shapes.crop, window=(slice(1, 4), slice(0, 5)))
    yield "VIEW", _one_call("view_2d", x, window, 5, 3, row_bytes, row_bytes)[1]
    yield _one_call("get_rows", x, partial(shapes.gather, indices=rows, axis=0), rows)
    yield _one_call("repeat", x, partial(shapes.tile, repeats=(2, 3)), np.tile(x, (2, 3)))
    yield _one_call("pad", x, partial(shapes.pad, widths=[(0, 1), (0, 2)]), 2, 1, 0, 0)
    yield _one_call("concat", x, partial(_left, partial(shapes.concatenate, axis=0), x), x, 1)


def _convolutions(draw: Draw) -> Probes:
    """ggml's convolutions take [channels, time]."""
    x, taps = draw(FRAMES, CHANNELS), 3
    unfold = np.eye(FRAMES * taps).reshape(-1, FRAMES, taps)  # a convolution that only copies

    def windows(stride: int, padding: int, dilation: int) -> Probe:
        def theirs(g: Builder, x: GgmlTensor) -> GgmlTensor:
            return g.im2col(unfold, x, stride, 0, padding, 0, dilation, 0, False, F32)

        conv = Conv(unfold, stride=stride, padding=padding, dilation=dilation)
        return Probe(x, theirs, _chain(_TRANSPOSE, conv))

    for geometry in [(1, 0, 1), (1, 3, 3), (2, 1, 1)]:
        yield "IM2COL", windows(*geometry)
    weight = draw.kernel(FRAMES, 5, 4)
    upsample = _chain(_TRANSPOSE, ConvTranspose(weight, stride=2), _TRANSPOSE)
    yield (
        "CONV_TRANSPOSE_1D",
        Probe(x, lambda g, x: g.conv_transpose_1d(weight, x, 2, 0, 1), upsample),
    )


def _one_call(op: str, x: Array, ours: Op, *arguments: Any) -> tuple[str, Probe]:
    return op.upper(), Probe(x, lambda g, x: getattr(g, op)(x, *arguments), ours)


def _left(binary: Callable[..., Any], right: Array, x: Array) -> Vjp:
    return binary(x, right)[:2]


def _as_right(op: str, binary: Callable[..., Any], left: Array, x: Array) -> Probe:
    return Probe(x, lambda g, x: getattr(g, op)(left, x), lambda x: binary(left, x)[::2])


def _times(factor: Array | float) -> Op:
    return partial(_left, arithmetic.multiply, np.asarray(factor, float))


def _chain(*ops: Op) -> Op:
    return partial(sequential, ops=ops)
