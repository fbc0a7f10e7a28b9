"""Telling speech from music and steady noise."""

import numpy as np

from voiceclone_cli.audio.features.fbank import FFT_SIZE, FRAME, HOP
from voiceclone_cli.audio.features.frames import frame, power_spectrum
from voiceclone_cli.base.types import Array

_GLIDE_CENTS = (10, 200)  # from one frame of pitch to the next; more is a new note
_FEWEST_GLIDES = 0.12  # speech glides in about a third of its frames
_FLAT_DB, _SHALLOW_DB = 5, 15  # speech dips by about 30 dB between its syllables
_MOST_STATIONARY = 0.4

_NOTE_FRAME, _NOTE_HOP = 1024, 256  # fine enough to resolve the harmonics of a low note
_NOTE_BINS = slice(6, 256)  # 100 Hz to 4 kHz
_NOTE_LAG = 12  # 190 ms
_ENVELOPE_BINS = 15


def is_music(x: Array, hertz: Array) -> bool:
    """Whether `x` is music or steady noise. It is 1 s or more at 16 kHz; `hertz` is its pitch."""
    depth = _dip_db(x)
    if depth < _FLAT_DB:
        return True
    is_level = bool(gliding(hertz).mean() < _FEWEST_GLIDES)
    return is_level and (depth < _SHALLOW_DB or _stationarity(x) > _MOST_STATIONARY)


def gliding(hertz: Array) -> Array:
    """True for the frames in which the pitch slides, which is typical of speech."""
    cents = 1200 * np.abs(np.diff(np.log2(np.maximum(hertz, 1)), prepend=0))
    return (cents > _GLIDE_CENTS[0]) & (cents < _GLIDE_CENTS[1])


def _dip_db(x: Array) -> float:
    """How far the level below 3.4 kHz swings, between the first loud frame and the last."""
    power = _spectra(x, FRAME, HOP, FFT_SIZE)[:, 5:110].sum(axis=1)
    level = 10 * np.log10(power + 1e-12)
    loud = np.flatnonzero(level > np.percentile(level, 95) - 12)
    return float(np.ptp(np.percentile(level[loud[0] : loud[-1] + 1], [10, 90])))


def _stationarity(x: Array) -> float:
    """The correlation of the spectrum's fine peaks with those of a moment later."""
    magnitude = _spectra(x, _NOTE_FRAME, _NOTE_HOP, _NOTE_FRAME)[:, _NOTE_BINS] ** 0.25
    padded = np.pad(magnitude, ((0, 0), (_ENVELOPE_BINS // 2,) * 2), "symmetric")
    peaks = magnitude - np.lib.stride_tricks.sliding_window_view(padded, _ENVELOPE_BINS, 1).mean(2)
    now, later = peaks[:-_NOTE_LAG], peaks[_NOTE_LAG:]
    return float(np.vdot(now, later) / (np.linalg.norm(now) * np.linalg.norm(later) + 1e-20))


def _spectra(x: Array, size: int, hop: int, fft_size: int) -> Array:
    frames, _ = frame(x, size, hop)
    return power_spectrum(frames * np.hanning(size).astype(x.dtype), fft_size)[0]
