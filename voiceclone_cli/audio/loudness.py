"""Loudness as ITU-R BS.1770 measures it, in LUFS."""

import math

import numpy as np

from voiceclone_cli.audio.editing.limiter import limited
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

CEILING_DB = -1.5  # true peak. It leaves room for what a lossy codec adds.
QUIETEST, LOUDEST = -50, -12  # LUFS. Speech cannot be much louder under the ceiling.

_BLOCK_SECONDS = 0.4  # the standard's
_TOLERANCE = 0.1  # LU
_MOST_ROUNDS = 8
_OVERSAMPLING = 4


def loudness(sound: Sound) -> float:
    """The integrated loudness of a sound between two silences. Silence itself gives -inf."""
    import pyloudnorm  # it loads scipy.signal, which is slow

    samples = np.pad(sound.samples.astype(np.float64), math.ceil(_BLOCK_SECONDS * sound.rate))
    # De Man's filters are the standard's own at 48 kHz, and match them at other rates.
    return float(pyloudnorm.Meter(sound.rate, "DeMan").integrated_loudness(samples))


def at_loudness(sound: Sound, lufs: float, ceiling_db: float = CEILING_DB) -> Sound:
    """`sound` at that loudness, with no true peak above the ceiling. Silence stays as it is.

    Pieces of one loudness have it together too, so long speech is levelled a piece at a time.
    """
    if not math.isfinite(level := loudness(sound)):
        return sound
    peaks, gain_db = _true_peaks(sound), 0.0
    for _ in range(_MOST_ROUNDS):  # the limiter takes back part of each gain
        gain_db += lufs - level
        gain = limited(peaks * 10 ** (gain_db / 20), sound.rate, 10 ** (ceiling_db / 20)) / peaks
        result = Sound(sound.samples * gain, sound.rate)
        if abs((level := loudness(result)) - lufs) < _TOLERANCE:
            break
    return result


def _true_peaks(sound: Sound) -> Array:
    """The waveform's highest magnitude from each sample to the next. Never zero."""
    between = np.abs(sound.at(_OVERSAMPLING * sound.rate).samples).reshape(-1, _OVERSAMPLING)
    return np.maximum(between.max(axis=1, initial=1e-9), np.abs(sound.samples))
