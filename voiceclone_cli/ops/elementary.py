"""Elementary functions of one array."""

import math

import numpy as np

from voiceclone_cli.ops.types import Array, Unary


def negate(x: Array) -> Unary:
    return -x, lambda grad: -grad


def reciprocal(x: Array) -> Unary:
    y = 1 / x
    return y, lambda grad: -grad * y * y


def sqrt(x: Array) -> Unary:
    """At 0 the slope is taken as 0, so that a channel with no variance poisons nothing."""
    y = np.sqrt(x)
    return y, lambda grad: np.divide(grad, 2 * y, out=np.zeros_like(y), where=y != 0)


def exp(x: Array) -> Unary:
    y = np.exp(x)
    return y, lambda grad: grad * y


def log(x: Array) -> Unary:
    return np.log(x), lambda grad: grad / x


def sin(x: Array) -> Unary:
    return np.sin(x), lambda grad: grad * np.cos(x)


def cos(x: Array) -> Unary:
    return np.cos(x), lambda grad: -grad * np.sin(x)


def atan(x: Array) -> Unary:
    return np.arctan(x), lambda grad: grad / (1 + x * x)


def erf(x: Array) -> Unary:
    from scipy import special

    return special.erf(x), lambda grad: grad * np.exp(-x * x) * (2 / math.sqrt(math.pi))


def clip(x: Array, low: Array | float | None = None, high: Array | float | None = None) -> Unary:
    y = x if low is None and high is None else np.clip(x, low, high)
    untouched = y == x
    return y, lambda grad: grad * untouched
