"""HiFi-GAN's residual step, one block of time after another.

A block goes through both activations, both convolutions and the sum while it is in cache. Done
op by op, each would fetch its input from memory and send its output back.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voiceclone_cli.ops.activations import leak, leak_gradient
from voiceclone_cli.ops.conv import Conv
from voiceclone_cli.ops.conv_blocks import padded_rows, with_context
from voiceclone_cli.ops.conv_tiled import TiledKernel
from voiceclone_cli.ops.memory import aligned, allocate
from voiceclone_cli.ops.threads import spans, spread
from voiceclone_cli.ops.types import Array, Fill, Unary


@dataclass(frozen=True)
class ResidualStep:
    """x + second(leak(first(leak(x)))), on [time, lanes, channels].

    Both convolutions have odd kernels, and keep the shape.
    """

    first: Conv
    second: Conv
    slope: float

    def __call__(self, x: Array) -> Unary:
        """It keeps only which inputs of the two activations were positive."""
        positive = np.empty((2, x.size // x.shape[2], x.shape[2]), bool)
        return self.forward(x, positive), lambda grad: self._backward(grad, positive)

    def forward(self, x: Array, positive: Array | None = None) -> Array:
        """Fills `positive` too, if given."""
        rows, activate = x.reshape(-1, x.shape[2]), leak(self.slope)
        first, second = (conv.tiled.interleaved(x.shape[1]) for conv in (self.first, self.second))
        y = allocate(rows.shape, x.dtype)

        def run(block: slice) -> None:
            around, own = with_context(block, (second.reach // 2,) * 2, len(rows))
            hidden = _convolve(first, rows, around, activate, self.first.bias)
            if positive is not None:
                np.greater(rows[block], 0, out=positive[0, block])
                np.greater(hidden[own], 0, out=positive[1, block])
            branch = _convolve(second, hidden, own, activate, self.second.bias)
            np.add(rows[block], branch, out=y[block])

        spread(run, _blocks(len(rows), first, second))
        return y.reshape(x.shape)

    def _backward(self, grad: Array, positive: Array) -> Array:
        rows, pull_leak = grad.reshape(positive.shape[1:]), leak_gradient(self.slope)
        first, second = (kernel.interleaved(grad.shape[1]) for kernel in self._adjoints)
        d_x = allocate(rows.shape, grad.dtype)

        def run(block: slice) -> None:
            around, own = with_context(block, (first.reach // 2,) * 2, len(rows))
            d_activated = _convolve(second, rows, around)
            d_hidden = aligned(d_activated.shape, grad.dtype)
            pull_leak(d_activated, positive[1, around], d_hidden)
            pull_leak(_convolve(first, d_hidden, own), positive[0, block], d_x[block])
            d_x[block] += rows[block]

        spread(run, _blocks(len(rows), second, first))
        return d_x.reshape(grad.shape)

    @cached_property
    def _adjoints(self) -> tuple[TiledKernel, TiledKernel]:
        return self.first.tiled.adjoint(), self.second.tiled.adjoint()


def _blocks(length: int, earlier: TiledKernel, later: TiledKernel) -> list[slice]:
    """Even blocks that fill the larger tiles. The earlier kernel also computes the context."""
    share = -(-length // len(spans(length, earlier.block_rows)))
    if earlier.row_multiple > later.row_multiple:
        context = _round_up(later.reach, later.row_multiple)
        size = _round_up(share + context, earlier.row_multiple) - context
    else:
        size = _round_up(share, later.row_multiple)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def _convolve(
    kernel: TiledKernel,
    x: Array,
    wanted: slice,
    before: Fill | None = None,
    bias: Array | None = None,
) -> Array:
    """The wanted rows of a convolution that keeps the length."""
    count, start = wanted.stop - wanted.start, wanted.start - kernel.reach // 2
    out = aligned((_round_up(count, kernel.row_multiple), kernel.outputs), x.dtype)
    kernel.run(padded_rows(x, start, start + len(out) + kernel.reach, before), out, bias)
    return out[:count]


def _round_up(count: int, multiple: int) -> int:
    return count + -count % multiple
