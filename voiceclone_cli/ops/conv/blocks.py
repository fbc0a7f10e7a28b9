"""Running a tuned convolution kernel over a time-major signal, block by block."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.memory import aligned, allocate
from voiceclone_cli.parallel.threads import spans, spread


class BlockKernel(Protocol):
    """A stride-1 correlation over time."""

    reach: int  # how many more rows go in than come out
    outputs: int
    row_multiple: int  # of which the number of output rows in a block must be a multiple
    block_rows: int

    def run(self, rows: Array, out: Array, bias: Array | None) -> None:
        """Fill `out` [n, outputs] from `rows` [n + reach, inputs]. Both are contiguous."""

    def adjoint(self) -> "BlockKernel":
        """The kernel flipped in time, with inputs and outputs exchanged."""


def correlate(
    kernel: BlockKernel, x: Array, left: int, length: int, bias: Array | None = None
) -> Array:
    """`length` rows of output for each [time, channels] signal in `x`, after `left` zero rows."""
    multiple = kernel.row_multiple
    groups = -(-length // multiple)
    y = allocate((len(x), groups * multiple, kernel.outputs), x.dtype)

    def run(piece: tuple[int, slice]) -> None:
        item, span = piece
        start, stop = span.start * multiple, span.stop * multiple
        rows = padded_rows(x[item], start - left, stop - left + kernel.reach)
        kernel.run(rows, y[item, start:stop], bias)

    blocks = spans(groups, kernel.block_rows // multiple)
    spread(run, [(item, span) for item in range(len(x)) for span in blocks])
    return y[:, :length]


def with_context(
    chunk: slice, context: tuple[int, int], frames: int, hop: int = 1
) -> tuple[slice, slice]:
    """The frames to compute for a chunk, and the chunk's own samples among those that result."""
    first = max(chunk.start - context[0], 0)
    window = slice(first, min(chunk.stop + context[1], frames))
    return window, slice((chunk.start - first) * hop, (chunk.stop - first) * hop)


def copy_into(x: Array, out: Array) -> None:
    out[...] = x


def fill_window(out: Array, start: int, fill: Callable[..., object], *operands: Array) -> None:
    """`fill(*operands, out)` on the operands' rows from `start` on, and zeros outside them."""
    inside = slice(max(start, 0), max(start + len(out), 0))
    parts = [operand[inside] for operand in operands]
    first = max(-start, 0)
    last = first + len(parts[0])
    out[:first] = out[last:] = 0
    fill(*parts, out[first:last])


def padded_rows(x: Array, start: int, stop: int) -> Array:
    """x[start:stop], contiguous, with zeros for the rows outside `x`."""
    if start >= 0 and stop <= len(x):
        return np.ascontiguousarray(x[start:stop])
    rows = aligned((stop - start, x.shape[1]), x.dtype)
    fill_window(rows, start, copy_into, x)
    return rows
