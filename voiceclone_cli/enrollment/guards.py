"""Penalties that keep a voice playable.

Speaker losses ignore the level, and left alone they can drive a voice to spikes and gibberish.
"""

import math

import numpy as np

from voiceclone_cli.ops.types import Array

_USUAL_RMS = 0.07
_LEVEL_SLACK = 0.3  # in ln(RMS)
_MOST_LOG_KURTOSIS = 2.3


def loudness_guard(speech: Array) -> tuple[float, Array]:
    """The penalty for speech at the model's own level, and its gradient."""
    square = speech * speech
    power, fourth = float(square.mean()) + 1e-20, float(np.mean(square * square)) + 1e-40
    level = math.log(power / _USUAL_RMS**2) / 2
    off_level = math.copysign(max(abs(level) - _LEVEL_SLACK, 0), level)
    spiky = max(math.log(fourth / power**2) - _MOST_LOG_KURTOSIS, 0)

    d_level = speech / (len(speech) * power)
    d_spiky = 4 * (speech * square / (len(speech) * fourth) - d_level)
    return off_level**2 + spiky**2, 2 * (off_level * d_level + spiky * d_spiky)
