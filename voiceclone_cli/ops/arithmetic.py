"""Ops of two arrays, which broadcast."""

from functools import partial

import numpy as np

from voiceclone_cli.base.types import Array, BinaryVjp, Vjp
from voiceclone_cli.parallel.blocks import SMALL, elementwise, sum_to


def add(a: Array, b: Array) -> BinaryVjp:
    return _apply(np.add, a, b), partial(sum_to, a.shape), partial(sum_to, b.shape)


def subtract(a: Array, b: Array) -> BinaryVjp:
    pull_a, pull_b = partial(sum_to, a.shape), partial(sum_to, b.shape)
    return _apply(np.subtract, a, b), pull_a, lambda grad: -pull_b(grad)


def multiply(a: Array, b: Array) -> BinaryVjp:
    pull_a, pull_b = partial(sum_to, a.shape, factor=b), partial(sum_to, b.shape, factor=a)
    return _apply(np.multiply, a, b), pull_a, pull_b


def divide(a: Array, b: Array) -> BinaryVjp:
    shape_a, quotient = a.shape, _apply(np.divide, a, b)
    return (
        quotient,
        lambda grad: sum_to(shape_a, _apply(np.divide, grad, b)),
        lambda grad: -sum_to(b.shape, grad, quotient) / b,
    )


def power(x: Array, exponent: Array) -> Vjp:
    """The exponent is a constant, and the result has the type of `x`."""
    if x.dtype.kind == "f":
        exponent = exponent.astype(x.dtype)
    is_cube = exponent.ndim == 0 and exponent == 3  # `**` is very slow on negative bases
    return (
        x * x * x if is_cube else (x**exponent).astype(x.dtype, copy=False),
        lambda grad: sum_to(x.shape, grad, exponent * x ** (exponent - 1)),
    )


def where(condition: Array, a: Array, b: Array) -> BinaryVjp:
    shape_a, shape_b = a.shape, b.shape
    return (
        np.where(condition, a, b),
        lambda grad: sum_to(shape_a, np.where(condition, grad, 0)),
        lambda grad: sum_to(shape_b, np.where(condition, 0, grad)),
    )


def _apply(ufunc: np.ufunc, a: Array, b: Array) -> Array:
    return ufunc(a, b) if max(a.size, b.size) <= SMALL else elementwise(ufunc, a, b)
