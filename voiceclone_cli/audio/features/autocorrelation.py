"""A quick pitch estimate by autocorrelation (Boersma, 1993), for frames that leave no doubt."""

from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.fourier import irfft, rfft
from voiceclone_cli.audio.features.instantaneous import frames_at
from voiceclone_cli.audio.features.mel import hann
from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import spans, spread

LOWEST_HZ, HIGHEST_HZ = 75, 1100
CLEAR_PERIODICITY = 0.85
RIVAL_MARGIN = 0.1  # a shorter lag that correlates nearly as well may be the true period

_WINDOW = hann(3 * RATE // LOWEST_HZ).astype(np.float32)
_FFT_SIZE, _LAGS = 1024, RATE // LOWEST_HZ + 2
# Without rumble, and without the treble, whose peaks would fall between two lags.
_BAND = np.interp(np.fft.rfftfreq(_FFT_SIZE, 1 / RATE), [40, 70, 2500, 4000], [0, 1, 1, 0])
_OF_WINDOW = np.correlate(_WINDOW, _WINDOW, "full")[-len(_WINDOW) :][:_LAGS] / (_WINDOW @ _WINDOW)
_BLOCK_FRAMES = 256


class Estimate(NamedTuple):
    hertz: Array  # 0 where in doubt
    periodicity: Array  # the highest correlation at any lag: near 1 in a vowel
    power: Array  # up to 4 kHz, in arbitrary units


def estimate_pitch(samples: Array, times: Array) -> Estimate:
    """For 16 kHz `samples`, at each of `times`."""

    def of_block(block: slice) -> Array:
        return np.stack(_estimate(frames_at(samples, times[block], len(_WINDOW))))

    return Estimate(*np.hstack(spread(of_block, spans(len(times), _BLOCK_FRAMES))))


def _estimate(frames: Array) -> Estimate:
    spectra = np.abs(rfft(frames * _WINDOW, _FFT_SIZE)) ** 2 * _BAND.astype(np.float32)
    correlation = irfft(spectra)[:, :_LAGS] / _OF_WINDOW
    power = correlation[:, 0] + 1e-20
    before, at, after = correlation[:, :-2], correlation[:, 1:-1], correlation[:, 2:]

    # Each peak is the vertex of a parabola through three lags.
    is_peak = (at > before) & (at >= after)
    offsets = is_peak * (after - before) / np.maximum(4 * at - 2 * (before + after), 1e-30)
    heights = is_peak * np.minimum((at + offsets * (after - before) / 4) / power[:, None], 1)

    # Multiples of the period correlate as well as it does, so the first good peak is taken.
    best = heights.max(axis=1, keepdims=True)
    first = (1 - heights <= 1.5 * (1 - best) + 0.01).argmax(axis=1)
    has_rival = (heights > best - RIVAL_MARGIN).argmax(axis=1) < first
    hertz = RATE / (1 + first + offsets[np.arange(len(first)), first])
    is_clear = (best[:, 0] > CLEAR_PERIODICITY) & ~has_rival & (hertz < HIGHEST_HZ)
    return Estimate(hertz * is_clear, best[:, 0], power)
