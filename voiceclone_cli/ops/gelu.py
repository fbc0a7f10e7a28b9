"""GELU in its erf form, exact to the dtype. NumPy has no erf, and SciPy's is slow."""

import math
from functools import cache, partial

import numpy as np
from numpy.lib.introspect import opt_func_info

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.parallel.blocks import BLOCK, elementwise
from voiceclone_cli.parallel.threads import spans, spread

_constant = partial(np.array, dtype=np.float32)  # NumPy would convert a float on every call

# erf(x / sqrt 2) = tanh(k x (t + b + c / (t + b' + c' / (t + b'')))), where t = -x^2 / 2. The fit
# errs by 5e-8, which is float32's rounding. The levels are (c, b), from the inside out.
_SCALE, _INNERMOST = map(_constant, (-0.036277287, -22.661610))
_LEVELS = [tuple(map(_constant, cb)) for cb in ((345.85528, 11.803125), (-36.742323, -32.617535))]
_TWICE_SCALE, _ONE, _HALF, _MINUS_HALF = map(_constant, (2 * _SCALE, 1, 0.5, -0.5))


def gelu(x: Array) -> Vjp:
    """It keeps only its slope."""
    y = np.copy(x)
    gelu_in_place(y, slope := np.empty_like(y))
    return y, lambda grad: elementwise(np.multiply, grad, slope)


def gelu_in_place(x: Array, slope: Array | None = None) -> None:
    """Fills `slope` too, if given. Both lie in memory without gaps, in the same order."""
    values, slopes = x.ravel("K"), None if slope is None else slope.ravel("K")
    blocks = spans(x.size, BLOCK)
    spread(lambda span: _gelu(values[span], None if slopes is None else slopes[span]), blocks)


@np.errstate(over="ignore")  # terms that overflow give the right limits
def _gelu(x: Array, slope: Array | None) -> None:
    exponent = np.square(x, out=slope)
    exponent *= _MINUS_HALF
    cdf = normal_cdf(x, exponent)
    if slope is not None:
        density = np.exp(exponent, out=exponent)
        density *= 1 / math.sqrt(2 * math.pi)
        density *= x
        density += cdf
    x *= cdf


def normal_cdf(x: Array, exponent: Array) -> Array:
    """`exponent` is -x^2 / 2."""
    if x.dtype != np.float32:
        from scipy import special

        return special.ndtr(x)
    out = exponent + _INNERMOST
    for numerator, offset in _LEVELS:
        np.divide(numerator, out, out=out)
        out += exponent
        out += offset
    out *= x
    return _through_exp(out) if _tanh_is_slow() else _through_tanh(out)


def _through_tanh(z: Array) -> Array:
    """(1 + tanh(k z)) / 2, in place."""
    z *= _SCALE
    np.tanh(z, out=z)
    z *= _HALF
    z += _HALF
    return z


def _through_exp(z: Array) -> Array:
    """`_through_tanh` as 1 - 1 / (1 + exp(2 k z)), whose tail is 0 and not a slow subnormal."""
    z *= _TWICE_SCALE
    np.exp(z, out=z)
    z += _ONE
    np.divide(_ONE, z, out=z)
    return np.subtract(_ONE, z, out=z)


@cache
def _tanh_is_slow() -> bool:
    """NumPy's AVX2 tanh takes twice as long as its exp. NumPy 2.4 calls that kernel X86_V3."""
    kernels = opt_func_info("^tanh$", "float32").get("tanh", {}).values()
    return any(name in kernel["current"] for kernel in kernels for name in ("AVX2", "X86_V3"))
