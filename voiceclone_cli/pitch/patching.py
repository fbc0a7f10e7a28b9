"""Laying new audio into a take. All else stays the take's own samples."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.features.fourier import fast_length, irfft, rfft, smoothed
from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import spread, thread_count, using_threads

KEPT_ABOVE_HZ = 16_000  # there is only breath up there, and no vocoder makes it
CROSSOVER_HZ = 1000
LEVEL_SMOOTHING = 0.012  # seconds
MOST_GAIN = 8
PIECE_SECONDS, CONTEXT_SECONDS = 3, 0.06
_LEVEL_BLOCK = 64  # samples


class Patch(NamedTuple):
    start: float  # seconds. It fades in before this, and out after its end.
    end: float
    render: Callable[[slice], Array]  # the new audio at those samples: [samples, channels or 1]


def patched(
    take: Array, rate: int, patches: Sequence[Patch], fade: float, threads: int | None = None
) -> Iterator[Array]:
    """`take` [samples, channels] in pieces, with `patches` crossfaded in over `fade` seconds."""
    pieces: list[tuple[slice, Patch | None]] = []

    def extend_to(seconds: float, patch: Patch | None) -> None:
        done, stop = pieces[-1][0].stop if pieces else 0, round(min(seconds * rate, len(take)))
        for start in range(done, stop, PIECE_SECONDS * rate):
            pieces.append((slice(start, min(start + PIECE_SECONDS * rate, stop)), patch))

    for patch in patches:
        extend_to(patch.start - fade, None)
        extend_to(patch.end + fade, patch)
    extend_to(np.inf, None)

    offset = take.mean(axis=0, dtype=np.float64).astype(np.float32)  # new audio has none
    at_once = 8 * thread_count(threads)
    for first in range(0, len(pieces), at_once):
        with using_threads(threads):  # left before yielding, as the caller's code runs then
            made = spread(
                partial(_piece, take, offset, rate, fade), pieces[first : first + at_once]
            )
        yield from made


def _piece(
    take: Array, offset: Array, rate: int, fade: float, piece: tuple[slice, Patch | None]
) -> Array:
    span, patch = piece
    if patch is None:
        return take[span]
    context = round(CONTEXT_SECONDS * rate)
    first = max(span.start - context, 0) // _LEVEL_BLOCK * _LEVEL_BLOCK
    wide = slice(first, min(span.stop + context, len(take)))
    old, new = take[wide] - offset, patch.render(wide)
    change = _without_top_band(new * _gain(old, new, rate) - old, rate)

    ramp = np.array([patch.start - fade, patch.start, patch.end, patch.end + fade]) * rate
    mix = np.interp(np.arange(span.start, span.stop), ramp, [0, 1, 1, 0]).astype(np.float32)
    mix = np.sin(np.pi / 2 * mix[:, None]) ** 2
    return take[span] + mix * change[span.start - first : span.stop - first]


def _gain(old: Array, new: Array, rate: int) -> Array:
    """[samples, channels] that give `new` the level of `old` at each moment, in each channel."""
    starts, sigma = np.arange(0, len(old), _LEVEL_BLOCK), LEVEL_SMOOTHING * rate / _LEVEL_BLOCK
    wanted, found = (smoothed(np.add.reduceat(np.square(x), starts), sigma) for x in (old, new))
    gain = np.minimum(np.sqrt(wanted / (found + 1e-20)), MOST_GAIN)
    ramp = np.arange(_LEVEL_BLOCK, dtype=np.float32)[:, None] / _LEVEL_BLOCK
    slope = np.diff(gain, axis=0, append=gain[-1:])
    return (gain[:, None] + slope[:, None] * ramp).reshape(-1, old.shape[1])[: len(old)]


def _without_top_band(samples: Array, rate: int) -> Array:
    if rate <= 2 * KEPT_ABOVE_HZ:
        return samples
    size = fast_length(len(samples) + rate // 100)
    below = (KEPT_ABOVE_HZ - np.fft.rfftfreq(size, 1 / rate).astype(np.float32)) / CROSSOVER_HZ
    response = np.sin(np.pi / 2 * np.clip(below, 0, 1))[:, None] ** 2
    return irfft(rfft(samples, size, axis=0) * response, size, axis=0)[: len(samples)]
