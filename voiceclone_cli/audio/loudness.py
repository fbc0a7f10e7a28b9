"""Loudness as ITU-R BS.1770 measures it, in LUFS."""

import math

import numpy as np

from voiceclone_cli.audio.editing.limiter import limited
from voiceclone_cli.audio.sound import Sound

CEILING_DB = -2.0  # leaves room for the peaks between samples, and for those that a codec adds

_BLOCK_SECONDS = 0.4  # the standard's
_TOLERANCE = 0.1  # LU
_MOST_ROUNDS = 8


def loudness(sound: Sound) -> float:
    """The integrated loudness of a sound between two silences. Silence itself gives -inf."""
    import pyloudnorm  # it loads scipy.signal, which is slow

    samples = np.pad(sound.samples.astype(np.float64), math.ceil(_BLOCK_SECONDS * sound.rate))
    # De Man's filters are the standard's own at 48 kHz, and match them at other rates.
    return float(pyloudnorm.Meter(sound.rate, "DeMan").integrated_loudness(samples))


def at_loudness(sound: Sound, lufs: float, ceiling_db: float = CEILING_DB) -> Sound:
    """`sound` at that loudness, with no sample above the ceiling. Silence stays as it is.

    Pieces of one loudness have it together too, so long speech is levelled a piece at a time.
    """
    if not math.isfinite(level := loudness(sound)):
        return sound
    gain_db = 0.0
    for _ in range(_MOST_ROUNDS):  # the limiter takes back part of each gain
        gain_db += lufs - level
        louder = sound.samples * 10 ** (gain_db / 20)
        result = Sound(limited(louder, sound.rate, 10 ** (ceiling_db / 20)), sound.rate)
        if abs((level := loudness(result)) - lufs) < _TOLERANCE:
            break
    return result
