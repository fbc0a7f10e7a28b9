"""The standard normal distribution function, for GELU. NumPy has no erf, and SciPy's is slow."""

import numpy as np

from voiceclone_cli.ops.types import Array

# ln((1 - cdf) / cdf) / x as a polynomial in x^2, highest power first. A minimax fit: the error
# in cdf and in x cdf is under 7e-8 for every x, which is below float32's rounding.
_LOG_ODDS = -2 * np.array(
    [
        1.8093735799632682e-09,
        -1.3364732155906176e-07,
        3.97312037599259e-06,
        -5.5277991921917094e-05,
        -3.295460655954298e-05,
        0.03633391118209167,
        0.7978844926607848,
    ],
    np.float32,
)


def normal_cdf(x: Array, out: Array, scratch: Array) -> None:
    if x.dtype == np.float32:
        fast_normal_cdf(x, out, scratch)
    else:
        exact_normal_cdf(x, out)


def exact_normal_cdf(x: Array, out: Array) -> None:
    from scipy import special

    special.ndtr(x, out=out)


def fast_normal_cdf(x: Array, out: Array, scratch: Array) -> None:
    with np.errstate(over="ignore"):  # infinite odds give the right limit
        square = np.square(x, out=scratch)
        np.multiply(square, _LOG_ODDS[0], out=out)
        for coefficient in _LOG_ODDS[1:-1]:
            out += coefficient
            out *= square
        out += _LOG_ODDS[-1]
        out *= x
        np.exp(out, out=out)
    out += 1
    np.divide(1, out, out=out)
