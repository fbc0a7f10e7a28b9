"""The standard normal distribution, for GELU. NumPy has no erf, and SciPy's is slow."""

import math

import numpy as np

from voiceclone_cli.ops.types import Array

# The density over the tail's area at u >= 0, as u + b + c / (u + b' + c' / ...), from the inside
# out. It is fitted so that the area errs by 1e-8, which is below float32's rounding.
_INNERMOST = 2.0621655
_LEVELS = ((18.023, 3.1760652), (-12.76852, 2.6498706), (1.2771009, -0.01126849))  # (c, b)


def normal_cdf(x: Array, out: Array, density: Array) -> None:
    """Fills `density` too. Both come from one exponential, which costs more than all the rest."""
    with np.errstate(over="ignore"):  # an infinite square gives the right limit
        np.square(x, out=density)
    density *= -0.5
    np.exp(density, out=density)
    density *= 1 / math.sqrt(2 * math.pi)
    if x.dtype == np.float32:
        _from_density(x, density, out)
    else:
        from scipy import special

        special.ndtr(x, out=out)


def _from_density(x: Array, density: Array, out: Array) -> None:
    distance = np.abs(x)
    ratio = np.add(distance, _INNERMOST, out=out)
    for numerator, offset in _LEVELS:
        np.divide(numerator, ratio, out=ratio)
        ratio += distance
        ratio += offset
    tail = np.divide(density, ratio, out=out)
    np.subtract(x > 0, tail, out=out)
    np.abs(out, out=out)
