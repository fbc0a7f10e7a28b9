"""The pitch and the roughness of speech, with gradients. Boersma's autocorrelation method."""

from functools import cache

import numpy as np

from voiceclone_cli.audio.features.fbank import HOP, RATE
from voiceclone_cli.audio.features.frames import frame, power_spectrum
from voiceclone_cli.base.types import Array, Vjp

_FRAME_LAGS = 2.5  # a frame's length, in the longest lag that is searched
# How many times higher or lower than expected the pitch may be. For roughness that is less than an
# octave, so that a creak at half the pitch counts as noise.
_ROUGHNESS_RANGE, _PITCH_RANGE = 1.6, 2.2
_OCTAVE_COST = 0.02  # what repeats after one period also repeats after two
_NOISE_FLOOR = 0.005  # 23 dB; cleaner than this earns nothing more
_LEAST_CURVATURE = 0.5


def roughness(x: Array, near: float) -> Vjp:
    """ln(the share of noise) in 16 kHz speech whose pitch is about `near`."""
    correlation, pull_correlation = _correlate_vowels(x, _lags(near, _ROUGHNESS_RANGE))
    best = correlation.argmax(axis=1)[:, None]
    top = np.take_along_axis(correlation, best, axis=1)
    noise = np.maximum(1 - top, 0) + _NOISE_FLOOR

    def pullback(grad: Array) -> Array:
        d_correlation = np.zeros_like(correlation)
        np.put_along_axis(d_correlation, best, -grad * (top < 1) / noise / len(top), axis=1)
        return pull_correlation(d_correlation)

    return np.asarray(np.log(noise).mean()), pullback


def log_pitch(x: Array, near: float) -> Vjp:
    """The typical ln(hertz) of 16 kHz speech whose pitch is about `near`.

    A frame's period is the top of a parabola through its best three lags, which moves smoothly.
    """
    lags = _lags(near, _PITCH_RANGE)
    correlation, pull_correlation = _correlate_vowels(x, lags)
    merit = correlation - _OCTAVE_COST * np.log2(lags)
    around = merit[:, 1:-1].argmax(axis=1)[:, None] + np.arange(3)
    before, top, after = np.take_along_axis(correlation, around, axis=1).T
    is_peak = (top > before) & (top > after)
    curvature = 2 * top - before - after
    # The gradient is divided by it, so a peak counts as no flatter than part of a pure tone's.
    least = _LEAST_CURVATURE * (2 * np.pi / (lags.start + around[:, 1])) ** 2
    bend = np.where(is_peak, np.maximum(curvature, least), np.inf).astype(x.dtype)
    shift = (after - before) / (2 * bend)
    periods = lags.start + around[:, 1] + shift
    middle = middle_half(periods)

    def pullback(grad: Array) -> Array:
        by_bend = shift * (curvature > least)
        slopes = np.stack([by_bend - 0.5, -2 * by_bend, by_bend + 0.5], axis=1) / bend[:, None]
        slopes *= -grad / len(middle) / periods[:, None]
        d_correlation = np.zeros_like(correlation)
        d_correlation[middle[:, None], around[middle]] = slopes[middle]
        return pull_correlation(d_correlation)

    return np.asarray(np.log(RATE / periods[middle]).mean(), x.dtype), pullback


def middle_half(values: Array) -> Array:
    """Its indices. Its mean is as robust as the median, and has a gradient to many values."""
    quarter = len(values) // 4
    return values.argsort()[quarter : len(values) - quarter]


def _correlate_vowels(x: Array, lags: range) -> Vjp:
    """[the louder half of the frames, lags], where 1 is a perfect repeat."""
    window, to_correlation = _analysis(lags, x.dtype)
    frames, unframe = frame(x, len(window), HOP)
    frames = frames - frames.mean(axis=1, keepdims=True)  # an offset would pass for periodicity
    energy = np.einsum("ij,ij,j->i", frames, frames, window**2)
    loud = np.flatnonzero(energy >= np.median(energy))
    power, pull_power = power_spectrum(frames[loud] * window, 2 * len(window))
    correlation = power @ to_correlation  # column 0 is lag 0
    scale = correlation[:, :1] + 1e-20
    normalised = correlation[:, 1:] / scale

    def pullback(grad: Array) -> Array:
        d_correlation = np.column_stack([-np.vecdot(grad, normalised), grad]) / scale
        d_frames = np.zeros((len(energy), len(window)), x.dtype)
        d_frames[loud] = pull_power(d_correlation @ to_correlation.T) * window
        return unframe(d_frames - d_frames.mean(axis=1, keepdims=True))

    return normalised, pullback


def _lags(near: float, factor: float) -> range:
    period = round(RATE / near)
    return range(int(period / factor), int(period * factor) + 1)


@cache
def _analysis(lags: range, dtype: np.dtype[np.floating]) -> tuple[Array, Array]:
    """The window, and the matrix from a power spectrum to the correlation at each lag searched."""
    window = np.hanning(round(_FRAME_LAGS * lags[-1]))
    waves = np.cos(np.pi / len(window) * np.outer(np.arange(len(window) + 1), [0, *lags]))
    waves[[0, -1]] /= 2
    # The window fades long lags by its own autocorrelation; dividing by that undoes it.
    waves /= np.abs(np.fft.rfft(window, 2 * len(window))) ** 2 @ waves
    return window.astype(dtype), waves.astype(dtype)
