"""Checks of the arrays that a caller hands to a vocoder."""

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array


def check_finite(array: ArrayLike, name: str, remedy: str = "Check what made it.") -> None:
    if not np.isfinite(array).all():
        raise InputError(f"The {name} has NaN or infinite values. {remedy}")


def as_gradient_of(wav: Array, d_wav: ArrayLike) -> Array:
    grad = np.asarray(d_wav, wav.dtype)
    if grad.shape != wav.shape:
        raise InputError(
            f"A gradient of shape {grad.shape} was given for the waveform, whose shape is"
            f" {wav.shape}."
        )
    return grad
