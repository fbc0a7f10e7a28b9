"""Snapping notes to a key, and finding the key that they are in."""

from collections.abc import Sequence

import numpy as np

from voiceclone_cli.audio.notes import NAMES, SCALES
from voiceclone_cli.pitch.notes import Note

# How likely a scale is, and the share of a tune's time on each of its degrees. These are rough:
# the tonic, the fifth and the third lead, which is what tells a key from its relative.
_ODDS = {"major": 1, "minor": 0.8, "harmonic-minor": 0.2}
_DEGREE_SHARES = np.array([0.22, 0.13, 0.17, 0.11, 0.2, 0.09, 0.08])
_SINGING_ERROR = 0.3  # semitones, as a standard deviation
_STRAY = 0.004  # the likelihood of a note that belongs to no degree


def snapped(notes: Sequence[Note], key: Sequence[int]) -> list[Note]:
    """Each note with the nearest note of `key`, in semitones above C, as its target."""

    def nearest(pitch: float) -> int:
        return round(pitch + min(((step - pitch + 6) % 12 - 6 for step in key), key=abs))

    return [note._replace(target=nearest(note.pitch)) for note in notes]


def find_key(notes: Sequence[Note]) -> str:
    """The likeliest key of at least one note, such as F#:minor. Long notes count for more."""
    pitches = np.array([note.pitch for note in notes])
    weights = np.sqrt([note.end - note.start for note in notes])
    weights /= weights.mean()

    def log_likelihood(key: tuple[int, str]) -> float:
        tonic, scale = key
        errors = (pitches[:, None] - tonic - SCALES[scale] + 6) % 12 - 6
        likelihoods = np.exp(-0.5 * (errors / _SINGING_ERROR) ** 2) @ _DEGREE_SHARES + _STRAY
        ends_at_home = abs(errors[-1, 0]) < 0.5
        return float(weights @ np.log(likelihoods) + np.log(_ODDS[scale]) + ends_at_home)

    tonic, scale = max(((t, scale) for t in range(12) for scale in _ODDS), key=log_likelihood)
    return f"{NAMES[tonic]}:{scale}"
