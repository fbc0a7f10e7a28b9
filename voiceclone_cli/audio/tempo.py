"""Faster or slower speech at the same pitch, by waveform-similarity overlap-add (WSOLA)."""

import numpy as np

from voiceclone_cli.base.types import Array

_HOP_SECONDS = 0.015
_SEARCH_SECONDS = 0.008  # either way, which spans a period of the lowest voices


def change_tempo(samples: Array, rate: int, factor: float) -> Array:
    """`samples` played `factor` times as fast.

    Each frame is taken from near its place in time, where it best continues the one before.
    """
    if factor == 1:
        return samples
    hop, search = round(_HOP_SECONDS * rate), round(_SEARCH_SECONDS * rate)
    length, width = round(len(samples) / factor), 2 * hop
    window = np.hanning(width + 1)[:-1]
    source = np.pad(samples, (hop + search, round(width * (factor + 2))))
    output = np.zeros(length + 2 * width, np.float32)
    natural = search  # where the source itself goes on from the last frame
    for position in range(0, length + hop, hop):
        earliest = round(position * factor)
        candidates = source[earliest : earliest + 2 * search + width]
        likeness = np.correlate(candidates, source[natural : natural + width] * window)
        start = earliest + int(likeness.argmax())
        output[position : position + width] += window * source[start : start + width]
        natural = start + hop
    return output[hop : hop + length]
