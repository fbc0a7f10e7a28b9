"""A peak limiter: it lowers the gain around samples that would clip, and nowhere else."""

from collections.abc import Iterable, Iterator

import numpy as np

from voiceclone_cli.base.types import Array

REACH_SECONDS = 0.02  # longer than a period, so that the gain does not shape the waveform


def limited(samples: Array, rate: int, ceiling: float = 1) -> Array:
    """`samples` are [samples] or [samples, channels]. All channels get the same gain."""
    if not ceiling < np.abs(samples).max(initial=0) < np.inf:
        return samples
    from scipy.ndimage import minimum_filter1d, uniform_filter1d  # slow to load, and seldom needed

    peaks = np.abs(samples).reshape(len(samples), -1).max(axis=1)
    gain, width = ceiling / np.maximum(peaks, ceiling), _reach(rate)
    minimum_filter1d(gain, width, output=gain)
    return (samples.T * uniform_filter1d(gain, width, output=gain)).T


def limiting(chunks: Iterable[Array], rate: int) -> Iterator[Array]:
    """`limited` for a stream. The result does not depend on how the stream is cut into chunks."""
    held, done = np.zeros(0, np.float32), 0  # the first `done` of them are only context
    for chunk in chunks:
        held = np.concatenate([held, chunk]) if len(held) else chunk
        ready = max(len(held) - _reach(rate), done)
        yield limited(held, rate)[done:ready]
        done = min(ready, _reach(rate))
        held = held[ready - done :]
    yield limited(held, rate)[done:]


def _reach(rate: int) -> int:
    return round(REACH_SECONDS * rate) | 1
