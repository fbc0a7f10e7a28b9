"""How far speech is from periodic, with its gradient. Boersma's autocorrelation method."""

from functools import cache

import numpy as np

from voiceclone_cli.audio.fbank import HOP, RATE
from voiceclone_cli.audio.frames import frame, power_spectrum
from voiceclone_cli.ops.types import Array, Unary

_PERIODS = 4  # of the expected pitch, in a frame
# Less than an octave each way, so that a creak at half the pitch counts as noise.
_RANGE = 1.6
_NOISE_FLOOR = 0.02  # 17 dB; cleaner than this earns nothing more


def roughness(x: Array, near: float) -> Unary:
    """ln(the share of noise) in 16 kHz speech whose pitch is about `near`.

    It is a mean over the louder half of the frames, which are its vowels.
    """
    window, to_correlation = _analysis(round(RATE / near), x.dtype)
    frames, unframe = frame(x, len(window), HOP)
    frames = frames - frames.mean(axis=1, keepdims=True)  # an offset would pass for periodicity
    energy = np.einsum("ij,ij,j->i", frames, frames, window**2)
    loud = np.flatnonzero(energy >= np.median(energy))
    power, pull_power = power_spectrum(frames[loud] * window, 2 * len(window))
    correlation = power @ to_correlation  # column 0 is lag 0
    scale = correlation[:, :1] + 1e-20
    normalised = correlation[:, 1:] / scale

    best = normalised.argmax(axis=1)[:, None]
    top = np.take_along_axis(normalised, best, axis=1)
    noise = np.maximum(1 - top, 0) + _NOISE_FLOOR

    def pullback(grad: Array) -> Array:
        d_correlation = np.zeros_like(correlation)
        np.put_along_axis(d_correlation[:, 1:], best, -grad * (top < 1) / noise / len(loud), axis=1)
        d_correlation[:, 0] = -(d_correlation[:, 1:] * normalised).sum(axis=1)
        d_frames = np.zeros((len(energy), len(window)), x.dtype)
        d_frames[loud] = pull_power(d_correlation / scale @ to_correlation.T) * window
        return unframe(d_frames - d_frames.mean(axis=1, keepdims=True))

    return np.asarray(np.log(noise).mean()), pullback


@cache
def _analysis(period: int, dtype: np.dtype[np.floating]) -> tuple[Array, Array]:
    """The window, and the matrix from a power spectrum to the correlation at each lag searched."""
    window = np.hanning(_PERIODS * period)
    lags = np.arange(int(period / _RANGE), int(period * _RANGE) + 1)
    waves = np.cos(np.pi / len(window) * np.outer(np.arange(len(window) + 1), [0, *lags]))
    waves[[0, -1]] /= 2
    # The window fades long lags by its own autocorrelation; dividing by that undoes it.
    waves /= np.abs(np.fft.rfft(window, 2 * len(window))) ** 2 @ waves
    return window.astype(dtype), waves.astype(dtype)
