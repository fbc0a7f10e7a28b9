"""Notes and keys. A pitch in semitones is a MIDI number: 69 is A4."""

import re

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array

CONCERT_PITCH_HZ = 440.0
NAMES = ("C", "C#", "D", "D#", "E", "F", "F#", "G", "G#", "A", "A#", "B")
HIGHEST_MIDI = 127
SCALES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "harmonic-minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic-minor": (0, 2, 3, 5, 7, 9, 11),
    "dorian": (0, 2, 3, 5, 7, 9, 10),
    "phrygian": (0, 1, 3, 5, 7, 8, 10),
    "lydian": (0, 2, 4, 6, 7, 9, 11),
    "mixolydian": (0, 2, 4, 5, 7, 9, 10),
    "locrian": (0, 1, 3, 5, 6, 8, 10),
    "major-pentatonic": (0, 2, 4, 7, 9),
    "minor-pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "chromatic": tuple(range(12)),
}
_SHORT_NAMES = {"": "major", "maj": "major", "m": "minor", "min": "minor"}
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "b": -1, "♭": -1}
_KEY = re.compile(r"([a-g])([#♯b♭]?)[: -]*(.*)")
_NOTE = re.compile(r"([a-g])([#♯b♭]?)([0-9]) *([-+][0-9]{1,3}(?:\.[0-9]+)?)?")


def to_semitones(hertz: Array, tuning: float = CONCERT_PITCH_HZ) -> Array:
    """Hz as MIDI numbers, and NaN where unvoiced."""
    return 69 + 12 * np.log2(np.where(hertz > 0, hertz, np.nan) / tuning)


def to_hertz(semitones: Array) -> Array:
    """MIDI numbers as Hz. 0, NaN and negative numbers mean unvoiced, and give 0."""
    return np.where(semitones > 0, CONCERT_PITCH_HZ * 2 ** ((semitones - 69) / 12), 0)


def note_name(number: int) -> str:
    return f"{NAMES[number % 12]}{number // 12 - 1}"


def note_number(name: str) -> float | None:
    """The pitch of a name such as A3, Bb4, or F#2-15 (15 cents flat). None for any other text."""
    if not (match := _NOTE.fullmatch(name.lower())):
        return None
    letter, accidental, octave, cents = match.groups()
    return _step(letter, accidental) + 12 * (int(octave) + 1) + float(cents or 0) / 100


def parse_key(key: str) -> tuple[int, ...]:
    """The notes of a key such as C:major, F#:minor or chromatic, in semitones above C."""
    text = key.strip().lower()
    if text == "chromatic":
        return SCALES[text]
    if match := _KEY.fullmatch(text):
        letter, accidental, scale = match.groups()
        if steps := SCALES.get(_SHORT_NAMES.get(scale, re.sub("[ _]", "-", scale))):
            return tuple((_step(letter, accidental) + step) % 12 for step in steps)
    raise InputError(
        f"'{key}' is not a key. Give auto, chromatic, or a note and a scale, such as C:major or"
        f" Bb:minor. The scales are {', '.join(SCALES)}."
    )


def _step(letter: str, accidental: str) -> int:
    return NAMES.index(letter.upper()) + _ACCIDENTALS[accidental]
