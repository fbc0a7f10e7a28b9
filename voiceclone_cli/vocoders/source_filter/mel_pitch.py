"""Finding, in a mel alone, the pitch that it was recorded at."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceclone_cli.audio.features.mel import OPENVPI, band_edges, filterbank
from voiceclone_cli.types import Array

NEIGHBOURS = 4  # frames to each side that have a say in a frame's offset
_STEPS_AN_OCTAVE = 48
_PITCHES_HZ = 55 * 2 ** (np.arange(4.5 * _STEPS_AN_OCTAVE) / _STEPS_AN_OCTAVE)  # to 1.2 kHz
_OFFSETS = np.arange(-3 * _STEPS_AN_OCTAVE, 3 * _STEPS_AN_OCTAVE + 1)
_BAND_HZ = band_edges(OPENVPI)[1:-1]
_BLUR_HZ = 100
_RESOLVED = _BAND_HZ < 3000  # higher bands are too wide to show harmonics


def harmonic_scores(magnitudes: Array) -> Array:
    """[frames, pitches]: how well each pitch fits. At best about 0.14 in noise, 0.35 if voiced."""
    loudness = np.sqrt(magnitudes[:, _RESOLVED])
    loudness /= loudness @ _blur()  # or a low voice's first formant passes for a high pitch
    return loudness @ _combs() / np.linalg.norm(loudness, axis=1, keepdims=True)


def octaves_from(f0: Array, scores: Array, weights: Array) -> Array:
    """How far the mel's own pitch lies above `f0` in each frame.

    One frame's best pitch is now and then far off, so neighbours vote on their common offset.
    """
    position = np.rint(_STEPS_AN_OCTAVE * np.log2(f0 / _PITCHES_HZ[0])).astype(int)
    columns = np.clip(position[:, None] + _OFFSETS, -1, len(_PITCHES_HZ))
    bordered = np.pad(scores, [(0, 0), (0, 1)])  # both ends of the clip fall on this zero column
    votes = weights[:, None] * np.take_along_axis(bordered, columns, axis=1)
    votes = np.pad(votes, [(NEIGHBOURS, NEIGHBOURS), (0, 0)])
    tally = sliding_window_view(votes, 2 * NEIGHBOURS + 1, axis=0).sum(axis=-1)
    return _OFFSETS[tally.argmax(axis=1)] / _STEPS_AN_OCTAVE


@cache
def _blur() -> Array:
    hertz = _BAND_HZ[_RESOLVED]
    weights = np.exp(-0.5 * ((hertz[:, None] - hertz) / _BLUR_HZ) ** 2)
    return weights / weights.sum(axis=0)


@cache
def _combs() -> Array:
    """[bands, pitches]. Only the first and the prime harmonics have teeth, as in SWIPE', so that
    a comb does not also fit the pitch an octave above its own."""
    harmonic = np.fft.rfftfreq(OPENVPI.fft_size, 1 / OPENVPI.sample_rate)[:, None] / _PITCHES_HZ
    distances = [np.abs(harmonic - number) for number in (1, 2, 3, 5, 7, 11, 13)]
    # A whole peak on each tooth, and half of the valley to each side.
    share = sum(np.select([distance < 0.25, distance < 0.75], [1, 0.5]) for distance in distances)
    teeth = share * np.cos(2 * np.pi * harmonic)
    combs = (filterbank(OPENVPI).T @ teeth / np.sqrt(_BAND_HZ[:, None]))[_RESOLVED]
    return combs / np.linalg.norm(np.maximum(combs, 0), axis=0)
