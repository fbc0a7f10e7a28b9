"""Finding, in a mel alone, the pitch that it was recorded at."""

from functools import cache

import numpy as np
import scipy  # its modules load when they are first used

from voiceclone_cli.audio.features.envelope import read_rows
from voiceclone_cli.audio.features.mel import FLOOR, OPENVPI, band_edges, filterbank
from voiceclone_cli.base.types import Array

NEIGHBOURS = 4  # frames to each side that have a say in a frame's offset
VOICED_SCORE = 0.16
CLEAR_SCORE = 0.1  # under this, neighbours agree on no pitch
LOWEST_RESOLVED_HZ = 80  # the harmonics of a lower voice merge in the mel, and look like noise
_STEPS_AN_OCTAVE = 48
_PITCHES_HZ = 55 * 2 ** (np.arange(5.3 * _STEPS_AN_OCTAVE) / _STEPS_AN_OCTAVE)  # to 2.1 kHz
_OFFSETS = np.arange(-3 * _STEPS_AN_OCTAVE, 3 * _STEPS_AN_OCTAVE + 1)
_SAY = np.hanning(2 * NEIGHBOURS + 3)[1:-1]
_FAVOUR = np.where(np.abs(_OFFSETS) <= _STEPS_AN_OCTAVE / 6, 1.3, 1)  # for two semitones each way
_BAND_HZ = band_edges(OPENVPI)[1:-1]
_BLUR_HZ = 100
_WIDEST_TOOTH_HZ = 400  # with its valleys; a high note's harmonics are no wider than a low one's
_RESOLVED = _BAND_HZ < 3000  # higher bands are too wide to show harmonics


def listen(mel: Array, guess: Array, is_voiced: Array, was_bridged: bool) -> tuple[Array, Array]:
    """The pitch in the mel, which is likely to be near `guess`, and which frames are voiced.

    If the f0 was bridged, only the mel can tell that. A frame depends on its `NEIGHBOURS` alone.
    """
    scores = _harmonic_scores(np.maximum(np.exp(mel, dtype=np.float64), FLOOR))
    pitch = _best_pitch(guess, scores, is_voiced + 0.1)
    if was_bridged:
        is_harmonic = scipy.ndimage.uniform_filter1d(scores.max(axis=1), 3) > VOICED_SCORE
        return pitch, is_harmonic | (guess < LOWEST_RESOLVED_HZ)
    return pitch, is_voiced


def _harmonic_scores(magnitudes: Array) -> Array:
    """[frames, pitches]: how well each pitch fits. At best about 0.14 in noise, 0.35 if voiced."""
    loudness = np.sqrt(magnitudes[:, _RESOLVED])
    loudness /= loudness @ _blur()  # or a low voice's first formant passes for a high pitch
    return loudness @ _combs() / np.linalg.norm(loudness, axis=1, keepdims=True)


def _best_pitch(guess: Array, scores: Array, weights: Array) -> Array:
    """The mel's own pitch in each frame. It is `guess`, unless another fits clearly better.

    One frame's best pitch is now and then far off, so neighbours vote on their common offset.
    """
    position = _STEPS_AN_OCTAVE * np.log2(guess / _PITCHES_HZ[0])
    bordered = np.pad(scores, [(0, 0), (1, 1)])  # pitches out of range fall on these zeros
    votes = weights[:, None] * read_rows(bordered, 1 + position[:, None] + _OFFSETS)
    tally = (
        scipy.ndimage.convolve1d(votes, _SAY, axis=0)
        / scipy.ndimage.convolve1d(weights, _SAY)[:, None]
    )

    best = 1 + (tally * _FAVOUR)[:, 1:-1].argmax(axis=1)
    before, top, after = np.take_along_axis(tally, best[:, None] + [-1, 0, 1], axis=1).T
    between = (after - before) / (2 * np.maximum(2 * top - before - after, 1e-9))
    steps = _OFFSETS[best] + np.clip(between, -1, 1)
    # The mel is less exact than a tracker, so a small offset is more likely its error.
    steps *= np.clip(2 * np.abs(steps) - 1, 0, 1) * (top > CLEAR_SCORE)
    found = guess * 2 ** (steps / _STEPS_AN_OCTAVE)
    # Merged harmonics beat against the mel's own bands, which passes for a pitch of 75 Hz.
    return np.where((guess < 68) & (found < LOWEST_RESOLVED_HZ), guess, found)


@cache
def _blur() -> Array:
    hertz = _BAND_HZ[_RESOLVED]
    weights = np.exp(-0.5 * ((hertz[:, None] - hertz) / _BLUR_HZ) ** 2)
    return weights / weights.sum(axis=0)


@cache
def _combs() -> Array:
    """[bands, pitches]. Only the first and the prime harmonics have teeth, as in SWIPE', so that
    a comb does not also fit the pitch an octave above its own."""
    hertz = np.fft.rfftfreq(OPENVPI.fft_size, 1 / OPENVPI.sample_rate)[:, None]
    teeth = np.zeros((len(hertz), len(_PITCHES_HZ)))
    for number in (1, 2, 3, 5, 7, 11, 13):
        distance = np.abs(hertz - number * _PITCHES_HZ) / np.minimum(_PITCHES_HZ, _WIDEST_TOOTH_HZ)
        # A whole peak on each tooth, and half of the valley to each side.
        share = np.select([distance < 0.25, distance < 0.75], [1, 0.5])
        teeth += share * np.cos(2 * np.pi * distance)
    combs = (filterbank(OPENVPI).T @ teeth / np.sqrt(_BAND_HZ[:, None]))[_RESOLVED]
    return combs / np.linalg.norm(np.maximum(combs, 0), axis=0)
