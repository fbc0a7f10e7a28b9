"""Changing the sample rate, differentiably, with the response of soxr's default filter."""

from functools import lru_cache
from math import ceil, gcd

import numpy as np

from voiceclone_cli.audio.features.frames import frame
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.compose import identity

# References are resampled by soxr. A different edge would show in the top mel bins, and the
# optimiser would try to make up for it in the voice. These were fitted to soxr's "HQ" response.
CUTOFF = 0.95687  # the -6 dB point, as a share of the lower Nyquist frequency
HALF_WIDTH = 95  # in samples of the lower rate
KAISER_BETA = 12.56

_MIN_BLOCK = 128  # outputs for each row of the product; BLAS is slow on narrow matrices


def resample(x: Array, from_rate: int, to_rate: int) -> Vjp:
    """A polyphase windowed sinc: each block of outputs is one frame times one matrix."""
    if from_rate == to_rate:
        return x, identity
    taps, hop, margin = _polyphase(from_rate, to_rate, x.dtype)
    size, block = taps.shape
    old_length = len(x)
    length = (2 * old_length * to_rate + from_rate) // (2 * from_rate)  # rounded, as by soxr
    blocks = max(ceil(length / block), ceil(old_length / hop))
    frames, unframe = frame(np.pad(x, (margin, blocks * hop + margin - old_length)), size, hop)

    def pullback(grad: Array) -> Array:
        rows = np.pad(grad, (0, blocks * block - length)).reshape(blocks, block)
        return unframe(rows @ taps.T)[margin : margin + old_length]

    return (np.ascontiguousarray(frames) @ taps).ravel()[:length], pullback


@lru_cache(maxsize=8)
def _polyphase(from_rate: int, to_rate: int, dtype: np.dtype) -> tuple[Array, int, int]:
    """Taps [margin + hop + margin, block], which turn `hop` inputs into `block` outputs."""
    common = gcd(from_rate, to_rate)
    periods = ceil(_MIN_BLOCK * common / to_rate)
    hop, block = periods * from_rate // common, periods * to_rate // common
    scale = min(1, to_rate / from_rate)  # samples of the lower rate in one input sample
    margin = ceil(HALF_WIDTH / scale)

    lag = scale * (np.arange(-margin, hop + margin)[:, None] - np.arange(block) * hop / block)
    inside = np.maximum(1 - (lag / HALF_WIDTH) ** 2, 0)
    window = (inside > 0) * np.i0(KAISER_BETA * np.sqrt(inside)) / np.i0(KAISER_BETA)
    return (scale * CUTOFF * np.sinc(CUTOFF * lag) * window).astype(dtype), hop, margin
