"""Finding and cutting off the silence around synthetic speech."""

import numpy as np

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

FRAME_SECONDS = 0.01

_QUIET = 0.02  # of the loud frames, in amplitude
_LEAD, _TAIL = 0.03, 0.05  # seconds that are kept and faded, since a soft sound may lie in them


def sounding_times(sound: Sound) -> Array:
    """When each frame that is not silent begins, in seconds. There is always one."""
    hop = round(FRAME_SECONDS * sound.rate)
    level = np.pad(sound.samples, (0, -len(sound.samples) % hop)).reshape(-1, hop).std(axis=1)
    return np.flatnonzero(~(level < _QUIET * np.percentile(level, 95))) * hop / sound.rate


def trimmed(sound: Sound, start: bool = True, end: bool = True) -> Sound:
    """Without the silence at its start, at its end, or at both."""
    if not (start or end):
        return sound
    sounding, times = sounding_times(sound), np.arange(len(sound.samples)) / sound.rate
    first = sounding[0] if start else 0
    last = sounding[-1] + FRAME_SECONDS if end else sound.seconds
    gain = np.interp(times, [first - _LEAD, first, last, last + _TAIL], [0, 1, 1, 0])
    return Sound((sound.samples * gain)[gain > 0], sound.rate)
