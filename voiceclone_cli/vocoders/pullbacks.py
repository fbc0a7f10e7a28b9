"""The check at the start of a vocoder's public pullback."""

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.errors import InputError
from voiceclone_cli.types import Array


def as_gradient_of(wav: Array, d_wav: ArrayLike) -> Array:
    grad = np.asarray(d_wav, wav.dtype)
    if grad.shape != wav.shape:
        raise InputError(
            f"A gradient of shape {grad.shape} was given for the waveform, whose shape is"
            f" {wav.shape}."
        )
    return grad
