"""Dynamic time warping of one reading of a text onto another."""

from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.features.mel_power import mel_power, speech_format
from voiceclone_cli.base.types import Array

HOP = 200  # 12.5 ms

_FORMAT = speech_format(window=400, hop=HOP, bins=48)
_COEFFICIENTS = 14
_FLOOR = 1e-3  # the floor, as a share of each band's mean power; it hides the room's noise
_QUIET = 0.02  # of the mean power
# The costs of advancing 0 to 4 frames in the reading, for each frame of the recording.
_MOVES = np.array([0.25, 0, 0.25, 0.6, 1.0], np.float32)
_PAUSE_COST = 0.5  # at most, since people pause where the reading does not


class Warp(NamedTuple):
    path: Array  # for each frame of the recording, the reading's
    costs: Array  # for each frame, 1 - the cosine between the two


def warp(reading: Array, recording: Array) -> Warp | None:
    """Align a synthetic `reading` to a `recording`, at 16 kHz. None if it is far too long."""
    theirs, ours = (_relative_power(x) for x in (recording, reading))
    noise = np.percentile(theirs, 5, axis=0)
    pauses = theirs.mean(axis=1) < _QUIET + 2 * noise.mean()
    first, last = np.flatnonzero(ours.mean(axis=1) > _QUIET / 10)[[0, -1]]
    theirs, ours = _cepstra(theirs), _cepstra(ours + noise)

    most = len(_MOVES) - 1
    total = np.full(most + len(ours), np.inf, np.float32)
    total[most : most + first + 1] = 0  # the silence at the reading's ends may be left out
    moves = np.zeros((len(theirs), len(ours)), np.int8)
    for index in range(1, len(theirs)):
        ways = np.lib.stride_tricks.sliding_window_view(total, len(ours))[::-1] + _MOVES[:, None]
        costs = 1 - ours @ theirs[index]
        if pauses[index]:
            ways[0] -= _MOVES[0]
            costs = np.minimum(costs, _PAUSE_COST)
        moves[index] = ways.argmin(axis=0)
        total[most:] = ways.min(axis=0) + costs
    if not np.isfinite(total[most + last :]).any():
        return None
    path = np.full(len(theirs), last + total[most + last :].argmin())
    for index in range(len(theirs) - 1, 0, -1):
        path[index - 1] = path[index] - moves[index, path[index]]
    costs = 1 - np.vecdot(ours[path], theirs)
    # Any pause matches any other, which says nothing of the words.
    return Warp(path, np.where(pauses, costs[~pauses].mean() if not pauses.all() else 1, costs))


def _relative_power(x: Array) -> Array:
    power, _ = mel_power(x, _FORMAT)
    return power / (power.mean(axis=0) + 1e-20)


def _cepstra(power: Array) -> Array:
    """MFCCs and their deltas, standardised so that the speaker and the room count for little."""
    bands = np.log(power + _FLOOR)
    angles = np.pi / _FORMAT.bins * np.outer(np.arange(_FORMAT.bins) + 0.5, range(_COEFFICIENTS))
    cepstra = bands @ np.cos(angles)
    cepstra = (cepstra - cepstra.mean(axis=0)) / (cepstra.std(axis=0) + 1e-9)
    cepstra[:, 0] *= 2  # the level tells speech from pauses
    features = np.hstack([cepstra, 2 * np.gradient(cepstra, axis=0)])
    return (features / (np.linalg.norm(features, axis=1, keepdims=True) + 1e-9)).astype(np.float32)
