"""The ops that the vocoders' components leave out."""

from typing import Any, get_args

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.gradcheck.case import Cases, Draw, call
from voiceclone_cli.ops import activations, arithmetic, elementary, norms, reductions, shapes
from voiceclone_cli.ops.linear import matmul
from voiceclone_cli.ops.lstm import lstm
from voiceclone_cli.parallel.blocks import SMALL


def arithmetic_cases(draw: Draw) -> Cases:
    """Add, subtract, multiply, divide, power, where; broadcast."""

    def where(a: Array, b: Array, condition: Array) -> Any:
        return arithmetic.where(condition, a, b)

    pair = {"a": draw(2, 1, 4), "b": draw.nonzero(3, 1)}
    for op in (arithmetic.add, arithmetic.subtract, arithmetic.multiply, arithmetic.divide):
        yield call(op, pair)
    yield call(where, pair, condition=np.arange(12).reshape(3, 4) % 3 == 0)
    yield call(arithmetic.power, {"x": draw.positive(3, 1)}, exponent=np.array([2, -1, 0.5]))


def elementary_cases(draw: Draw) -> Cases:
    """Negate, exp, sin, cos, atan, erf, 1/x, sqrt, log, clip."""
    e = elementary
    for op in (e.negate, e.exp, e.sin, e.cos, e.atan, e.erf):
        yield call(op, {"x": draw(3, 4)})
    for op in (e.reciprocal, e.sqrt, e.log):
        yield call(op, {"x": draw.positive(3, 4)})
    yield call(e.clip, {"x": draw.nonzero(3, 4) * [0.2, 4, 0.2, 4]}, low=-1.0, high=0.5)


def activations_cases(draw: Draw) -> Cases:
    """ReLU, tanh, sigmoid, softplus, softmax, snake."""
    x = {"x": 2 * draw.nonzero(3, 4)}
    for op in (activations.relu, activations.tanh, activations.sigmoid, activations.softplus):
        yield call(op, x)
    yield call(activations.softmax, x, axis=0)
    yield call(activations.snake, x, frequency=draw.positive(4), depth=draw.positive(4))


def norms_cases(draw: Draw) -> Cases:
    """Instance norm, and scaling to unit length."""
    yield call(norms.standardize, {"x": draw(2, 7, 3)}, axis=1, epsilon=1e-5)
    yield call(norms.unit_length, {"x": draw.nonzero(3, 5)})


def matmul_cases(draw: Draw) -> Cases:
    """Matrix products of two inputs: stacked, or with vectors."""
    yield call(matmul, {"a": draw(2, 3, 4), "b": draw(4, 5)}, "matrix")
    yield call(matmul, {"a": draw(2, 1, 3, 4), "b": draw(3, 4, 5)}, "stacked")
    yield call(matmul, {"a": draw(4), "b": draw(2, 4, 5)}, "row")
    yield call(matmul, {"a": draw(2, 3, 4), "b": draw(4)}, "column")


def reductions_cases(draw: Draw) -> Cases:
    """Sum, mean, running sum, average pooling."""
    x = {"x": draw(2, 3, 7)}
    yield call(reductions.total, x, axes=(0, 2), keepdims=False)
    yield call(reductions.mean, x, axes=(1,), keepdims=True)
    yield call(reductions.running_sum, x, axis=2)
    yield call(reductions.average_pool, x, "pool", axis=2, size=3, stride=2, ceil=False)
    yield call(reductions.average_pool, x, "pool-ceil", axis=2, size=3, stride=3, ceil=True)


def shapes_cases(draw: Draw) -> Cases:
    """Reshape, transpose, broadcast, tile, crop, concatenate."""

    def crop(x: Array, window: list[tuple[int, int, int]]) -> Any:
        return shapes.crop(x, tuple(slice(*span) for span in window))

    x = {"x": draw(2, 3, 4)}
    yield call(shapes.reshape, x, shape=(6, 4))
    yield call(shapes.transpose, x, order=(1, 2, 0))  # not its own inverse
    yield call(shapes.regroup, x, count=2, source=2, target=0)
    yield call(shapes.broadcast, {"x": draw(3, 1)}, shape=(2, 3, 4))
    yield call(shapes.tile, x, repeats=(3, 1, 2))
    yield call(crop, x, window=[(0, 1, 1), (2, 0, -1), (0, 4, 3)])
    yield call(shapes.concatenate, {"a": draw(2, 1), "b": draw(2, 3), "c": draw(2, 2)}, axis=-1)


def pad_cases(draw: Draw) -> Cases:
    """Padding and trimming: constant, edge, reflect, wrap."""
    for mode in get_args(shapes.PadMode):
        widths = [(2, 1), (-1, 3), (6, -2)]
        yield call(shapes.pad, {"x": draw(3, 4, 5)}, mode, widths=widths, mode=mode)


def indexing_cases(draw: Draw) -> Cases:
    """Gather with repeats, scatter, linear interpolation."""

    def scatter(x: Array, updates: Array, indices: Array) -> Any:
        return shapes.scatter(x, indices, updates)

    x = {"x": draw(2, 5, 3)}
    yield call(shapes.gather, x, indices=np.array([[4, 0], [0, -1]]), axis=1)
    yield call(scatter, x | {"updates": draw(2, 3)}, indices=np.array([[1, 4], [0, 2]]))
    yield call(shapes.interpolate, x, positions=draw.between(-1, 5, 9), axis=1)


def lstm_cases(draw: Draw) -> Cases:
    """One direction of an LSTM; gates in ONNX's order."""
    weights = {"weight": draw.matrix(3, 20), "bias": draw(20), "recurrent": draw.matrix(5, 20)}
    yield call(lstm, {"x": draw(6, 2, 3)}, **weights, hidden=draw(2, 5), cell=draw(2, 5))


def large_arrays_cases(draw: Draw) -> Cases:
    """The blocked paths that ops take on large arrays."""
    x = draw.nonzero(SMALL // 8 + 100, 8)
    yield call(arithmetic.multiply, {"a": x, "b": draw(8)})
    yield call(norms.standardize, {"x": x}, axis=0, epsilon=1e-5)
    yield call(activations.snake, {"x": x}, frequency=draw.positive(8), depth=draw.positive(8))
