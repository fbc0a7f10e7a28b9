"""Fourier transforms and smoothing without SciPy, which takes a quarter of a second to import."""

from functools import partial

import numpy as np

from voiceclone_cli.base.types import Array

irfft = partial(np.fft.irfft, norm="ortho")


def rfft(x: Array, size: int | None = None, axis: int = -1) -> Array:
    """The orthonormal transform of `x`, padded with zeros to `size`.

    NumPy's own padding takes twice as long. With its default scaling it computes in float64, which
    takes eight times as long.
    """
    if size:
        widths = [(0, 0)] * x.ndim
        widths[axis] = (0, size - x.shape[axis])
        x = np.pad(x, widths)
    return np.fft.rfft(x, axis=axis, norm="ortho")


def fast_length(least: int) -> int:
    """A length with only small prime factors, from `least` to a quarter more."""
    return min(odd << (-(-least // odd) - 1).bit_length() for odd in (1, 3, 5, 9, 15))


def smoothed(x: Array, sigma: float) -> Array:
    """`x` under a Gaussian of `sigma` steps along its first axis. The ends are reflected."""
    reach = round(3 * sigma)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    bell = (bell / bell.sum()).astype(x.dtype)
    return np.apply_along_axis(
        lambda line: np.convolve(np.pad(line, reach, "symmetric"), bell, "valid"), 0, x
    )
