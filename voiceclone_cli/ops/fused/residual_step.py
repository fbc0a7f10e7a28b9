"""HiFi-GAN's residual step, one block of time after another.

A block goes through both activations, both convolutions and the sum while it is in cache. Done
op by op, each would fetch its input from memory and send its output back.
"""

from collections.abc import Callable
from functools import cache
from threading import get_ident

import numpy as np

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.activations import leak, leak_gradient
from voiceclone_cli.ops.compose import grad_enabled, not_recorded
from voiceclone_cli.ops.conv.blocks import copy_into, fill_window, with_context
from voiceclone_cli.ops.conv.fast import FastConv
from voiceclone_cli.ops.conv.winograd import WinogradKernel
from voiceclone_cli.parallel.memory import allocate
from voiceclone_cli.parallel.threads import spans, spread


def residual_step(x: Array, conv1: FastConv, conv2: FastConv, slope: float) -> Vjp:
    """x + conv2(lrelu(conv1(lrelu(x)))), on [time, lanes, channels].

    Both convolutions have odd kernels, and keep the shape. The pullback keeps only which inputs of
    the two activations were positive.
    """
    (_, lanes, channels), lrelu, pull_lrelu = x.shape, leak(slope), leak_gradient(slope)
    rows, is_recording = x.reshape(-1, channels), grad_enabled.get()
    first, second = (_BlockConv(c.winograd.interleaved(lanes), c.bias) for c in (conv1, conv2))
    positive = np.empty((2 if is_recording else 0, *rows.shape), bool)
    y = allocate(rows.shape, x.dtype)

    def forward(block: slice) -> None:
        around, own = with_context(block, second.context, len(rows))
        hidden = first(around, lrelu, rows)
        if is_recording:
            np.greater(rows[block], 0, out=positive[0, block])
            np.greater(hidden[own], 0, out=positive[1, block])
        np.add(rows[block], second(own, lrelu, hidden), out=y[block])

    def pullback(grad: Array) -> Array:
        rows = grad.reshape(-1, channels)
        first, second = (_BlockConv(c.winograd_adjoint.interleaved(lanes)) for c in (conv1, conv2))
        d_x = allocate(rows.shape, grad.dtype)

        def backward(block: slice) -> None:
            around, own = with_context(block, first.context, len(rows))
            d_activated = second(around, copy_into, rows)
            d_input = first(own, pull_lrelu, d_activated, positive[1, around])
            pull_lrelu(d_input, positive[0, block], d_x[block])
            d_x[block] += rows[block]

        spread(backward, _blocks(len(rows), second.kernel, first.kernel))
        return d_x.reshape(grad.shape)

    spread(forward, _blocks(len(rows), first.kernel, second.kernel))
    return y.reshape(x.shape), pullback if is_recording else not_recorded


class _BlockConv:
    """A convolution that keeps the length, for one block after another.

    Python runs slowly once a product has pushed it out of cache, and it holds the GIL meanwhile.
    So a thread lays out its buffers only once for each length of block.
    """

    def __init__(self, kernel: WinogradKernel, bias: Array | None = None) -> None:
        self.kernel, self.context = kernel, (kernel.reach // 2,) * 2
        # Not `self.kernel`: a reference cycle would keep outgrown workspaces alive.
        self._buffered = cache(lambda _thread, count, dtype: kernel.buffered(count, dtype, bias))

    def __call__(self, wanted: slice, fill: Callable[..., object], *operands: Array) -> Array:
        """The wanted rows, good until this thread runs any Winograd kernel again.

        `fill(*operands, out)` gives the input.
        """
        count = wanted.stop - wanted.start
        rows, out, run = self._buffered(get_ident(), count, operands[0].dtype)
        fill_window(rows, wanted.start - self.context[0], fill, *operands)
        run()
        return out[:count]


def _blocks(length: int, earlier: WinogradKernel, later: WinogradKernel) -> list[slice]:
    """Even blocks that fill the larger tiles. The earlier kernel also computes the context."""
    share = -(-length // len(spans(length, earlier.block_rows)))
    if earlier.row_multiple > later.row_multiple:
        context = _round_up(later.reach, later.row_multiple)
        size = _round_up(share + context, earlier.row_multiple) - context
    else:
        size = _round_up(share, later.row_multiple)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def _round_up(count: int, multiple: int) -> int:
    return count + -count % multiple
