"""Long input in chunks. Each is computed with all the frames that can reach it, so the seams
are exact and need no crossfade."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.ops.conv.blocks import with_context
from voiceclone_cli.parallel.threads import spans, spread, thread_count, using_threads
from voiceclone_cli.vocoders.interface import Vocoder
from voiceclone_cli.vocoders.oscillator import EVERY_FRAME

Renderer = Callable[[slice, slice], Array]  # (frames, which of their samples) -> those samples

LONGEST_PASS = 2048  # frames; plain calls are chunked beyond this, to bound their memory
_SILENCE = np.zeros(2**16, np.float32)


def stream(
    vocoder: Vocoder,
    render: Renderer,
    total: int,
    context: tuple[int, int],
    chunk_frames: int,
    frames: slice = EVERY_FRAME,
) -> Iterator[Array]:
    """`render` of those `frames` of `total`, in pieces. `context` is frames before, and after."""

    def own_samples(chunk: slice) -> Array:
        return render(*with_context(chunk, context, total, vocoder.hop))

    # Every round but the last has full chunks, so the memory needed is the same for any length.
    at_once = thread_count(vocoder.threads) * chunk_frames
    start, stop, _ = frames.indices(total)
    for first in range(start, stop, at_once):
        with using_threads(vocoder.threads):  # left before yielding, as the caller's code runs then
            shares = spans(min(at_once, stop - first), chunk_frames)
            pieces = spread(own_samples, [slice(first + s.start, first + s.stop) for s in shares])
        yield from pieces


def splice(starts: Sequence[int], parts: Iterable[Iterable[Array]]) -> Iterator[Array]:
    """Streams laid at their starting samples, with silence between and overlaps crossfaded."""
    position = 0
    overhang = _SILENCE[:0]  # what earlier parts have to say from `position` on
    for start, following, part in zip(starts, [*starts[1:], None], parts, strict=True):
        while position < start:
            yield (gap := _SILENCE[: start - position])
            position += len(gap)
        held = [_SILENCE[:0]]
        for piece in _crossfade(overhang, part):
            due = len(piece) if following is None else min(len(piece), following - position)
            yield piece[:due]
            position += due
            if due < len(piece):
                held.append(piece[due:])
        overhang = np.concatenate(held)


def _crossfade(leaving: Array, entering: Iterable[Array]) -> Iterator[Array]:
    rise = np.linspace(0, 1, len(leaving), dtype=leaving.dtype)
    done = 0
    for piece in entering:
        shared = slice(done, done + len(piece))
        count = len(leaving[shared])
        yield leaving[shared] + rise[shared] * (piece[:count] - leaving[shared])
        yield piece[count:]
        done += len(piece)
    yield leaving[done:]
