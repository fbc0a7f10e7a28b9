"""How periodic speech is, and at what pitch, with gradients. Boersma's autocorrelation method."""

from functools import cache

import numpy as np

from voiceclone_cli.audio.fbank import HOP, RATE
from voiceclone_cli.audio.frames import frame, power_spectrum
from voiceclone_cli.ops.types import Array, Unary

_PERIODS = 4  # of the expected pitch, in a frame
# Less than an octave each way, so that a creak at half the pitch counts as noise.
_RANGE = 1.6
_NOISE_FLOOR = 0.02  # 17 dB; cleaner than this earns nothing more


def periodicity(x: Array, near: float) -> Unary:
    """[ln(the share of noise), ln(pitch)] of 16 kHz speech whose pitch is about `near`.

    Both are means over the louder half of the frames, which are its vowels.
    """
    window, lags, to_correlation = _analysis(round(RATE / near), x.dtype)
    frames, unframe = frame(x, len(window), HOP)
    frames = frames - frames.mean(axis=1, keepdims=True)  # an offset would pass for periodicity
    energy = np.einsum("ij,ij,j->i", frames, frames, window**2)
    loud = np.flatnonzero(energy >= np.median(energy))
    power, pull_power = power_spectrum(frames[loud] * window, 2 * len(window))
    correlation = power @ to_correlation  # column 0 is lag 0
    scale = correlation[:, :1] + 1e-20
    normalised = correlation[:, 1:] / scale

    # A parabola through the highest lag and its neighbours places the peak between samples.
    around = normalised[:, 1:-1].argmax(axis=1)[:, None] + np.arange(3)
    left, top, right = np.take_along_axis(normalised, around, axis=1).T
    is_peak = (top > left) & (top > right)
    bend = np.where(is_peak, 2 * top - left - right, np.inf)
    shift = (right - left) / (2 * bend)
    period = lags[around[:, 1]] + shift
    noise = np.maximum(1 - top, 0) + _NOISE_FLOOR

    def pullback(grad: Array) -> Array:
        d_top = -grad[0] * (top < 1) / noise / len(loud)
        d_shift = -grad[1] / period / len(loud) / bend
        d_around = d_shift * np.stack([shift - 0.5, -2 * shift, shift + 0.5])
        d_around[1] += d_top
        d_correlation = np.zeros_like(correlation)
        np.put_along_axis(d_correlation[:, 1:], around, d_around.T, axis=1)
        d_correlation[:, 0] = -(d_correlation[:, 1:] * normalised).sum(axis=1)
        d_frames = np.zeros((len(energy), len(window)), x.dtype)
        d_frames[loud] = pull_power(d_correlation / scale @ to_correlation.T) * window
        return unframe(d_frames - d_frames.mean(axis=1, keepdims=True))

    return np.array([np.log(noise).mean(), np.log(RATE / period).mean()], x.dtype), pullback


@cache
def _analysis(period: int, dtype: np.dtype[np.floating]) -> tuple[Array, Array, Array]:
    """The window, the lags searched, and the matrix from a power spectrum to their correlations."""
    window = np.hanning(_PERIODS * period)
    lags = np.arange(int(period / _RANGE), int(period * _RANGE) + 1)
    waves = np.cos(np.pi / len(window) * np.outer(np.arange(len(window) + 1), [0, *lags]))
    waves[[0, -1]] /= 2
    # The window fades long lags by its own autocorrelation; dividing by that undoes it.
    waves /= np.abs(np.fft.rfft(window, 2 * len(window))) ** 2 @ waves
    return window.astype(dtype), lags.astype(dtype), waves.astype(dtype)
