"""Elementary functions of one array."""

import math

import numpy as np

from voiceclone_cli.base.types import Array, Vjp


def negate(x: Array) -> Vjp:
    return -x, lambda grad: -grad


def reciprocal(x: Array) -> Vjp:
    y = 1 / x
    return y, lambda grad: -grad * y * y


def sqrt(x: Array) -> Vjp:
    """At 0 the slope is taken as 0, so that a channel with no variance poisons nothing."""
    y = np.sqrt(x)
    return y, lambda grad: np.divide(grad, 2 * y, out=np.zeros_like(y), where=y != 0)


def exp(x: Array) -> Vjp:
    y = np.exp(x)
    return y, lambda grad: grad * y


def log(x: Array) -> Vjp:
    return np.log(x), lambda grad: grad / x


def sin(x: Array) -> Vjp:
    return np.sin(x), lambda grad: grad * np.cos(x)


def cos(x: Array) -> Vjp:
    return np.cos(x), lambda grad: -grad * np.sin(x)


def atan(x: Array) -> Vjp:
    return np.arctan(x), lambda grad: grad / (1 + x * x)


def erf(x: Array) -> Vjp:
    from scipy import special

    return special.erf(x), lambda grad: grad * np.exp(-x * x) * (2 / math.sqrt(math.pi))


def clip(x: Array, low: Array | float | None = None, high: Array | float | None = None) -> Vjp:
    y = x if low is None and high is None else np.clip(x, low, high)
    untouched = y == x
    return y, lambda grad: grad * untouched
