"""From notes with targets to a correction curve.

Each note moves as a whole, so its vibrato and its glides keep their shape.
"""

from collections.abc import Iterable

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.pitch.notes import Line, Note

IN_TUNE_SEMITONES = 0.04  # nobody hears less, so such a note is left as it was sung
SHORTEST_TRANSITION = 0.025  # seconds, at each end of a note that runs into another


def correction(line: Line, notes: Iterable[Note]) -> Array:
    """[frames] in semitones: constant through a note, and passing evenly to the next note's.

    It is 0 wherever no note moves, so a transition lies inside the note that does.
    """
    moves, voiced = np.zeros(len(line.pitch)), np.pad(np.isfinite(line.pitch), 1)
    for start, end, pitch, target in notes:
        if target is None or abs(target - pitch) < IN_TUNE_SEMITONES:
            continue
        frames = line.frames(start, end)
        own, is_held = moves[frames], np.isfinite(line.held[frames])
        own[:] = target - pitch
        if voiced[frames.start]:
            own[: _transition(is_held, line.step)] = np.nan
        if voiced[frames.stop + 1]:
            own[::-1][: _transition(is_held[::-1], line.step)] = np.nan
    known = np.flatnonzero(np.isfinite(moves))
    return np.interp(np.arange(len(moves)), known, moves[known])


def _transition(is_held: Array, step: float) -> int:
    """How many of a note's first frames glide into it. At least its middle frame is left."""
    frames = max(int(is_held.argmax()), round(SHORTEST_TRANSITION / step))
    return min(frames, (len(is_held) - 1) // 2)
