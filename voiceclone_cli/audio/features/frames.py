"""Cutting a signal into overlapping frames, and their power spectra."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceclone_cli.base.types import Array, Vjp


def frame(x: Array, size: int, hop: int) -> Vjp:
    """[samples] -> [frames, size], as a read-only view. Only whole frames are kept."""
    length = len(x)
    frames = sliding_window_view(x, size)[::hop] if length >= size else np.zeros((0, size), x.dtype)
    return frames, lambda grad: overlap_add(grad, hop, length)


def overlap_add(frames: Array, hop: int, length: int) -> Array:
    """Sum frames that start `hop` apart into a signal of `length` samples."""
    count, size = frames.shape
    strips = -(-size // hop)
    total = np.zeros((max(count + strips, -(-length // hop)), hop), frames.dtype)
    for strip in range(strips):  # the same strip of every frame, which cannot overlap
        columns = frames[:, strip * hop : (strip + 1) * hop]
        total[strip : strip + count, : columns.shape[1]] += columns
    return total.ravel()[:length]


def power_spectrum(frames: Array, fft_size: int) -> Vjp:
    """[frames, size <= fft_size] -> [frames, fft_size // 2 + 1]."""
    size = frames.shape[-1]
    spectrum = np.fft.rfft(frames, fft_size)

    def pullback(grad: Array) -> Array:
        # The unscaled inverse counts each bin twice, which is the 2 in the square's derivative,
        # except for the bins that have no mirror image.
        weighted = spectrum * grad
        weighted[..., 0] *= 2
        if fft_size % 2 == 0:
            weighted[..., -1] *= 2
        return np.fft.irfft(weighted, fft_size, norm="forward")[..., :size]

    return spectrum.real**2 + spectrum.imag**2, pullback
