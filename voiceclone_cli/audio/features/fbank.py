"""Kaldi's log mel filterbank, which speaker encoders take as input."""

from functools import cache
from typing import Literal

import numpy as np

from voiceclone_cli.audio.features.frames import frame, power_spectrum
from voiceclone_cli.base.types import Array, Vjp

FrontEnd = Literal["3d-speaker", "wespeaker"]

RATE = 16_000
FRAME = 400  # 25 ms
HOP = 160  # 10 ms
FFT_SIZE = 512
BINS = 80
LOWEST_HERTZ = 20
PREEMPHASIS = 0.97
FLOOR = float(np.finfo(np.float32).eps)


def fbank(x: Array, front_end: FrontEnd) -> Vjp:
    """`log_mel_energies` with each bin's mean over time removed."""
    energies, pullback = log_mel_energies(x, front_end)
    return _centred(energies, axis=0), lambda grad: pullback(_centred(grad, axis=0))


def log_mel_energies(x: Array, front_end: FrontEnd) -> Vjp:
    """[samples] at 16 kHz, within +-1 -> [frames, 80]."""
    window, filters = _window(front_end).astype(x.dtype), _mel_filters().astype(x.dtype)
    frames, unframe = frame(x, FRAME, HOP)
    emphasised, unemphasise = _preemphasis(_centred(frames, axis=1))
    power, pull_power = power_spectrum(emphasised * window, FFT_SIZE)
    energies = np.maximum(power @ filters, FLOOR)

    def pullback(grad: Array) -> Array:
        grad = np.where(energies > FLOOR, grad / energies, 0)
        grad = pull_power(grad @ filters.T) * window
        return unframe(_centred(unemphasise(grad), axis=1))

    return np.log(energies), pullback


def _centred(x: Array, axis: int) -> Array:
    """A projection, and so its own pullback."""
    return x - x.mean(axis, keepdims=True)


def _preemphasis(frames: Array) -> Vjp:
    """Within each frame, whose first sample is its own predecessor."""

    def pullback(grad: Array) -> Array:
        result = grad.copy()
        result[:, :-1] -= PREEMPHASIS * grad[:, 1:]
        result[:, 0] -= PREEMPHASIS * grad[:, 0]
        return result

    return frames - PREEMPHASIS * np.hstack([frames[:, :1], frames[:, :-1]]), pullback


def _window(front_end: FrontEnd) -> Array:
    if front_end == "wespeaker":
        return 32768 * np.hamming(FRAME)  # it was trained on samples at 16-bit scale
    return np.hanning(FRAME) ** 0.85  # Povey's


@cache
def _mel_filters() -> Array:
    """[257, 80]: triangles of height 1, whose sides are straight on the mel scale."""
    mels = np.log1p(np.fft.rfftfreq(FFT_SIZE, 1 / RATE) / 700)  # the usual factor 1127 cancels
    corners, spacing = np.linspace(np.log1p(LOWEST_HERTZ / 700), mels[-1], BINS + 2, retstep=True)
    return np.maximum(1 - np.abs(mels[:, None] - corners[1:-1]) / spacing, 0)
