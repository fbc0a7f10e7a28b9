"""Where a sung line holds a pitch, and where it glides.

The line is cut into the pieces that fit it best by least squares, at a cost for each: optimal
partitioning. A piece is level, level with a sine on it, or a ramp. So neither vibrato nor a glide
is cut into notes.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceclone_cli.base.types import Array

# In semitones squared, times seconds. A sine or a ramp costs that much more than a level piece.
PIECE_COST, SINE_COST, RAMP_COST = 0.007, 0.01, 0.02
VIBRATO_HZ = np.arange(4.5, 8, 0.5)
SHORTEST_NOTE, SHORTEST_VIBRATO, LONGEST_PIECE = 0.06, 0.22, 1.0  # seconds
GLIDE_SEMITONES, GLIDE_SPEED = 0.7, 1  # a glide goes further than this, and faster a second
WIDEST_VIBRATO = 1.3  # semitones each way. A wider sine is two notes.
_BLOCK_FRAMES = 128


def held_pitch(pitch: Array, step: float) -> Array:
    """The centre of the piece that each frame is in, and NaN in glides.

    `pitch` is an unbroken line of semitones, with a frame every `step` seconds.
    """
    held = np.full(len(pitch), np.nan)
    for frames, vibrato_hz in _pieces(pitch, step):
        line = _without_vibrato(pitch[frames], vibrato_hz * step)
        if len(line) * step >= SHORTEST_NOTE and (vibrato_hz or not _glides(line, step)):
            held[frames] = np.median(line)
    return held


def _pieces(pitch: Array, step: float) -> list[tuple[slice, float]]:
    """The best partition. Each piece comes with the rate of its vibrato, or 0."""
    longest = min(round(LONGEST_PIECE / step), len(pitch))
    backwards = sliding_window_view(np.pad(pitch, (longest - 1, 0), "edge"), longest)[:, ::-1]
    least, best = np.zeros(len(pitch) + 1), [(0, 0.0)]
    for first in range(0, len(pitch), _BLOCK_FRAMES):
        costs, rates = _costs(backwards[first : first + _BLOCK_FRAMES], step)
        for row, stop in enumerate(range(first + 1, first + 1 + len(costs))):
            totals = least[max(stop - longest, 0) : stop][::-1] + costs[row, :stop]
            column = int(totals.argmin())
            least[stop] = totals[column]
            best.append((column + 1, rates[row, column]))

    pieces, stop = [], len(pitch)
    while stop:
        length, vibrato_hz = best[stop]
        pieces.append((slice(stop - length, stop), vibrato_hz))
        stop -= length
    return pieces[::-1]


def _costs(backwards: Array, step: float) -> tuple[Array, Array]:
    """The cost and the vibrato rate of every piece, each as [last frame, length - 1].

    Row t of `backwards` is the pitch from frame t back in time.
    """
    lines = (backwards - backwards[:, :1]).astype(np.float32)
    count = lines.shape[1]
    projections = lines @ _shapes(step)[:count, :, :count].reshape(count, -1)
    energies = np.square(projections).reshape(len(lines), -1, count)  # [frames, shapes, lengths]
    level, ramp, sines = energies[:, 0], energies[:, 1], energies[:, 2::2] + energies[:, 3::2]
    sine = sines.max(axis=1)
    sine *= sine < np.arange(1, count + 1) * WIDEST_VIBRATO**2 / 2

    sine, ramp = sine - SINE_COST / step, ramp - RAMP_COST / step
    saved = np.maximum(np.maximum(sine, ramp), 0)
    costs = np.square(lines).cumsum(axis=1) - level - saved + PIECE_COST / step
    return costs, VIBRATO_HZ[sines.argmax(axis=1)] * ((saved > 0) & (sine > ramp))


@cache
def _shapes(step: float) -> Array:
    """[frames, shapes, lengths]: a level, a ramp, and a cosine and a sine at each vibrato rate.

    Each has unit norm over a piece of that length, is 0 beyond it, and is orthogonal to the level.
    So the square of a line's product with it is the squared error that it explains.
    """
    longest = round(LONGEST_PIECE / step)
    shapes = np.zeros((longest, 2 + 2 * len(VIBRATO_HZ), longest), np.float32)
    shapes[0, 0, 0] = 1
    for length in range(2, longest + 1):
        frames, piece = np.arange(length), shapes[:length, :, length - 1]
        piece[:, :2] = np.linalg.qr(np.vander(frames, 2, increasing=True))[0]
        if length * step >= SHORTEST_VIBRATO:
            waves = np.linalg.qr(np.stack([_sine_basis(length, hz * step) for hz in VIBRATO_HZ]))[0]
            piece[:, 2:] = np.hstack(list(waves[..., 1:]))
    return shapes


def _sine_basis(length: int, cycles_a_frame: float) -> Array:
    angles = 2 * np.pi * cycles_a_frame * np.arange(length)
    return np.column_stack([np.ones(length), np.cos(angles), np.sin(angles)])


def _without_vibrato(line: Array, cycles_a_frame: float) -> Array:
    if not cycles_a_frame:
        return line
    basis = _sine_basis(len(line), cycles_a_frame)
    return line - basis[:, 1:] @ np.linalg.lstsq(basis, line)[0][1:]


def _glides(line: Array, step: float) -> bool:
    half = len(line) // 2
    travel = 2 * abs(np.median(line[half:]) - np.median(line[:half]))  # medians ignore vibrato
    return bool(travel > max(GLIDE_SEMITONES, GLIDE_SPEED * len(line) * step))
