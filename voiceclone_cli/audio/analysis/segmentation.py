"""The notes in a sung line.

Optimal partitioning cuts the pitch curve into pieces, minimising the squared error plus a cost for
each piece. A piece is a constant, a constant plus a sine, or a ramp. So neither vibrato nor a glide
is cut into notes.
"""

from typing import NamedTuple

import numpy as np

from voiceclone_cli.base.types import Array

PIECE_COST, SHAPE_COST = 0.004, 0.005  # semitones squared, times seconds; a sine or ramp pays both
VIBRATO_HZ = np.arange(4.5, 8, 0.5)
SHORTEST_NOTE, SHORTEST_VIBRATO, LONGEST_PIECE = 0.06, 0.22, 1.5  # seconds
GLIDE_SEMITONES, GLIDE_SPEED = 0.7, 1  # a glide's least range, and least semitones a second
SAME_NOTE_SEMITONES = 0.2


class Note(NamedTuple):
    frames: slice
    centre: float  # in semitones


def find_notes(pitch: Array, step: float) -> list[Note]:
    """The notes in a voiced run of `pitch`, in semitones `step` seconds apart. At least one."""
    notes: list[Note] = []
    for frames, vibrato_hz in _pieces(pitch, step):
        line = _without_vibrato(pitch[frames], vibrato_hz * step)
        if len(line) * step < SHORTEST_NOTE or (not vibrato_hz and _glides(line, step)):
            continue
        note = Note(frames, float(np.median(line)))
        if notes and _continues(notes[-1], note):
            note = _joined(notes.pop(), note)
        notes.append(note)
    return notes or [Note(slice(0, len(pitch)), float(np.median(pitch)))]


def _pieces(pitch: Array, step: float) -> list[tuple[slice, float]]:
    """The best partition: each piece's frames, and its vibrato in hertz or 0."""
    # Column n - 1 is for a piece of n frames, which count back from its end.
    lengths = np.arange(1, min(round(LONGEST_PIECE / step), len(pitch)) + 1)
    waves = np.exp(2j * np.pi * step * VIBRATO_HZ[:, None] * lengths)
    means = waves.cumsum(axis=1) / lengths
    # The normal equations for a sine's complex amplitude, once the means are taken out.
    norm, skew = lengths * (1 - abs(means) ** 2), (waves**2).cumsum(axis=1) - lengths * means**2
    is_long = lengths * step >= SHORTEST_VIBRATO
    scale = 2 * is_long / np.where(is_long, norm**2 - abs(skew) ** 2, 1)
    ramp_norm = np.maximum(lengths**3 - lengths, 1) / 12

    least, best = np.zeros(len(pitch) + 1), [(0, 0.0)]
    for stop in range(1, len(pitch) + 1):
        n = min(stop, len(lengths))
        line = pitch[stop - n : stop][::-1] - pitch[stop - 1]
        sums = line.cumsum()
        swing = (line * waves[:, :n]).cumsum(axis=1) - sums * means[:, :n]
        fits = scale[:, :n] * (norm[:, :n] * abs(swing) ** 2 - (skew[:, :n].conj() * swing**2).real)
        tilt = (line * lengths[:n]).cumsum() - sums * (lengths[:n] + 1) / 2
        sine, ramp = fits.max(axis=0), tilt**2 / ramp_norm[:n]
        saved = np.maximum(np.maximum(sine, ramp) - SHAPE_COST / step, 0)
        misfit = (line**2).cumsum() - sums**2 / lengths[:n] - saved
        totals = least[stop - n : stop][::-1] + misfit + PIECE_COST / step
        column = int(totals.argmin())
        least[stop] = totals[column]
        has_vibrato = saved[column] > 0 and sine[column] > ramp[column]
        best.append((column + 1, VIBRATO_HZ[fits[:, column].argmax()] if has_vibrato else 0))

    pieces, stop = [], len(pitch)
    while stop:
        length, vibrato_hz = best[stop]
        pieces.append((slice(stop - length, stop), vibrato_hz))
        stop -= length
    return pieces[::-1]


def _without_vibrato(line: Array, cycles_a_frame: float) -> Array:
    if not cycles_a_frame:
        return line
    angles = 2 * np.pi * cycles_a_frame * np.arange(len(line))
    basis = np.column_stack([np.cos(angles), np.sin(angles), np.ones(len(line))])
    return line - basis[:, :2] @ np.linalg.lstsq(basis, line)[0][:2]


def _glides(line: Array, step: float) -> bool:
    quarter = len(line) // 4
    travel = 2 * abs(line[-1 - quarter] - line[quarter])  # by the middle half, as the ends may bend
    return travel > max(GLIDE_SEMITONES, GLIDE_SPEED * len(line) * step)


def _continues(earlier: Note, later: Note) -> bool:
    is_near = abs(later.centre - earlier.centre) < SAME_NOTE_SEMITONES
    return is_near and earlier.frames.stop == later.frames.start


def _joined(earlier: Note, later: Note) -> Note:
    weights = [note.frames.stop - note.frames.start for note in (earlier, later)]
    centre = np.average([earlier.centre, later.centre], weights=weights)
    return Note(slice(earlier.frames.start, later.frames.stop), float(centre))
