"""Pitch correction. Each note moves as a whole, so its vibrato and its glides keep their shape."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from voiceclone_cli.audio.analysis.segmentation import find_notes
from voiceclone_cli.audio.features.f0 import runs
from voiceclone_cli.audio.notes import to_semitones
from voiceclone_cli.base.types import Array

SMOOTHING_SECONDS = 0.012


def snap(f0: Array, step: float, key: Sequence[int], strength: float, tuning: float) -> Array:
    """`f0`, with a frame every `step` seconds, moved by `strength` of the way into `key`."""
    pitch, moves = to_semitones(f0, tuning), np.zeros(len(f0))
    for phrase in runs(f0 > 0):
        moves[phrase] = _corrections(pitch[phrase], step, np.array(key))
    return f0 * 2 ** (strength * moves / 12)


def _corrections(pitch: Array, step: float, key: Array) -> Array:
    """In semitones: constant through a note, and passing evenly from one note's to the next's."""
    moves = np.full(len(pitch), np.nan)
    for frames, centre in find_notes(pitch, step):
        to_each = (key - centre + 6) % 12 - 6
        moves[frames] = to_each[np.abs(to_each).argmin()]
    known = np.flatnonzero(np.isfinite(moves))
    moves = np.interp(np.arange(len(pitch)), known, moves[known])
    return gaussian_filter1d(moves, SMOOTHING_SECONDS / step, mode="nearest")
