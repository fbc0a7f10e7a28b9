"""The notes of a sung line. A pitch is a MIDI number: 69 is A4, and 69.35 is 35 cents above it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.features.f0 import runs
from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.pitch.segmentation import SHORTEST_NOTE, held_pitch

SAME_NOTE_SEMITONES = 0.2
# A piece this near in pitch, this brief, and this short beside its neighbour, is no new note.
WOBBLE_SEMITONES, WOBBLE_SECONDS, WOBBLE_SHARE = 0.7, 0.25, 0.7


class Note(NamedTuple):
    start: float  # seconds
    end: float
    pitch: float  # as sung: the centre, without vibrato and glides
    target: float | None = None  # None if the note is to stay


@dataclass(frozen=True, eq=False)
class Line:
    """A pitch curve."""

    pitch: Array  # [frames], NaN where unvoiced
    step: float  # seconds from one frame to the next
    start: float = 0  # the time at which the first frame begins

    @property
    def end(self) -> float:
        return self.start + len(self.pitch) * self.step

    @cached_property
    def held(self) -> Array:
        """[frames]: the pitch that is being held, and NaN in rests and glides."""
        held = np.full(len(self.pitch), np.nan)
        with using_threads(1):  # the products are small, and BLAS's own threads would only spin
            for phrase in runs(np.isfinite(self.pitch)):
                held[phrase] = held_pitch(self.pitch[phrase], self.step)
        return held

    def frames(self, start: float, end: float) -> slice:
        """The frames between two times."""
        first, stop = (max(round((time - self.start) / self.step), 0) for time in (start, end))
        return slice(min(first, len(self.pitch)), min(stop, len(self.pitch)))

    def note(self, start: float, end: float) -> Note | None:
        """What is sung between two times, or None if nothing is."""
        frames = self.frames(start, end)
        for track in (self.held[frames], self.pitch[frames]):
            if len(known := track[np.isfinite(track)]):
                return Note(start, end, _centre(known))
        return None

    def notes(self) -> list[Note]:
        """In order. They cover every voiced stretch that is long enough to be a note."""
        found = []
        for phrase in runs(np.isfinite(self.pitch)):
            if (phrase.stop - phrase.start) * self.step >= SHORTEST_NOTE:
                onsets = _onsets(self.pitch[phrase], self.held[phrase], self.step)
                edges = np.array([0, *onsets, phrase.stop - phrase.start]) + phrase.start
                times = (self.start + self.step * edges).tolist()
                found += [self.note(start, end) for start, end in pairwise(times)]
        return [note for note in found if note]


def _centre(pitches: Array) -> float:
    """The mean of the values near the median, so that a scoop or a slip does not count."""
    median = np.sort(pitches)[len(pitches) // 2]
    return float(pitches[np.abs(pitches - median) < 0.5].mean())


def _onsets(pitch: Array, held: Array, step: float) -> list[int]:
    """The frames of a phrase at which its second and later notes begin."""
    known = np.flatnonzero(np.isfinite(held))
    pieces = np.split(known, np.flatnonzero(np.diff(held[known])) + 1)
    notes = pieces[:1]
    for piece in pieces[1:]:
        interval = abs(held[piece[0]] - _centre(held[notes[-1]]))
        shorter, longer = sorted([len(piece), len(notes[-1])])
        is_brief = shorter * step < WOBBLE_SECONDS and shorter < WOBBLE_SHARE * longer
        if interval < (WOBBLE_SEMITONES if is_brief else SAME_NOTE_SEMITONES):
            notes[-1] = np.append(notes[-1], piece)
        else:
            notes.append(piece)

    onsets = []
    for earlier, later in pairwise(notes):  # a note begins where the glide to it is half done
        glide = pitch[earlier[-1] + 1 : later[0]]
        is_nearer_earlier = np.abs(glide - held[earlier[-1]]) < np.abs(glide - held[later[0]])
        onsets.append(earlier[-1] + 1 + int(is_nearer_earlier.sum()))
    return onsets
