"""Penalties that keep a voice playable.

Speaker losses ignore the level and barely hear the harmonics. Left alone, they can drive a voice
to spikes, gibberish or a creak.
"""

import math
from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.features.frames import frame
from voiceclone_cli.audio.features.periodicity import roughness
from voiceclone_cli.base.types import Array

USUAL_RMS = 0.07
_LEVEL_SLACK = 0.3  # in ln(RMS)
_MOST_LOG_KURTOSIS = 2.3
_RUMBLE_FRAME = 640  # its window passes what is below 20 Hz
_MOST_RUMBLE = 0.02  # as a share of the power
_RUMBLE_WEIGHT = 0.1
_MOST_HISS, _HISS_WEIGHT = 1e-5, 0.006
_ROUGHNESS_WEIGHT = 0.5
# Sentences differ by about this much. Without it, the rougher half would keep smoothing the voice.
_ROUGHNESS_SLACK = 0.1


@dataclass(frozen=True)
class LoudnessGuard:
    """Limits on ln(RMS) and ln(kurtosis) of speech at the model's own level."""

    quietest: float = math.log(USUAL_RMS) - _LEVEL_SLACK
    loudest: float = math.log(USUAL_RMS) + _LEVEL_SLACK
    spikiest: float = _MOST_LOG_KURTOSIS

    @classmethod
    def allowing(cls, speech: Array) -> "LoudnessGuard":
        """The usual limits, widened so that a model is not punished for its own habits."""
        (power, fourth), usual = _moments(speech), cls()
        level, spikes = math.log(power) / 2, math.log(fourth / power**2)
        return cls(
            min(usual.quietest, level), max(usual.loudest, level), max(usual.spikiest, spikes)
        )

    def __call__(self, speech: Array) -> tuple[float, Array]:
        power, fourth = _moments(speech)
        level = math.log(power) / 2
        off_level = level - min(max(level, self.quietest), self.loudest)
        spiky = max(math.log(fourth / power**2) - self.spikiest, 0)

        d_level = speech / (len(speech) * power)
        d_spiky = 4 * (speech * speech * speech / (len(speech) * fourth) - d_level)
        return off_level**2 + spiky**2, 2 * (off_level * d_level + spiky * d_spiky)


def _moments(speech: Array) -> tuple[float, float]:
    square = speech * speech
    return float(square.mean()) + 1e-20, float(np.mean(square * square)) + 1e-40


def rumble_guard(speech: Array) -> tuple[float, Array]:
    """The penalty for power below any pitch. A filterbank cannot hear it, but a vocoder that is
    being driven off its range puts it out."""
    frames, unframe = frame(speech, _RUMBLE_FRAME, _RUMBLE_FRAME // 2)
    window = (np.hanning(_RUMBLE_FRAME) / np.hanning(_RUMBLE_FRAME).sum()).astype(speech.dtype)
    drift = frames @ window
    rumble, power = float(np.mean(drift**2)) + 1e-20, float(np.mean(speech**2)) + 1e-20
    excess = max(math.log(rumble / power / _MOST_RUMBLE), 0)
    d_log_share = unframe(np.outer(drift, window)) / (len(drift) * rumble) - speech / (
        len(speech) * power
    )
    return _RUMBLE_WEIGHT * excess**2, 4 * _RUMBLE_WEIGHT * excess * d_log_share


def hiss_guard(wav: Array, pauses: Array) -> tuple[float, Array]:
    """The penalty for sound where `pauses` is set. The other terms drop the pauses, or hear them
    over the recording's own noise, and stop at 8 kHz."""
    if not pauses.any():
        return 0.0, np.zeros_like(wav)
    hiss, power = float(np.mean(wav[pauses] ** 2)) + 1e-20, float(np.mean(wav**2)) + 1e-20
    excess = max(math.log(hiss / power / _MOST_HISS), 0)
    d_log_share = wav * pauses / (int(pauses.sum()) * hiss) - wav / (len(wav) * power)
    return _HISS_WEIGHT * excess**2, 4 * _HISS_WEIGHT * excess * d_log_share


@dataclass(frozen=True)
class RoughnessGuard:
    """Keeps vowels as periodic as they began. A voice that creaks is also heard as lower."""

    pitch: float
    limit: float  # of ln(the share of noise)

    @classmethod
    def at_the_level_of(cls, speech: Array, pitch: float) -> "RoughnessGuard":
        return cls(pitch, float(roughness(speech, pitch)[0]) + _ROUGHNESS_SLACK)

    def __call__(self, speech: Array) -> tuple[float, Array]:
        measured, pullback = roughness(speech, self.pitch)
        excess = max(float(measured) - self.limit, 0)
        slope = np.array(2 * _ROUGHNESS_WEIGHT * excess, speech.dtype)
        return _ROUGHNESS_WEIGHT * excess**2, pullback(slope)
