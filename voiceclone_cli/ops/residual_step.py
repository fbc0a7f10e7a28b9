"""HiFi-GAN's residual step, forward only, one block of time after another.

A block goes through both activations, both convolutions and the sum while it is in cache. Done
op by op, each would fetch its input from memory and send its output back.
"""

import numpy as np

from voiceclone_cli.ops.conv import Conv
from voiceclone_cli.ops.conv_blocks import padded_rows
from voiceclone_cli.ops.memory import aligned, allocate
from voiceclone_cli.ops.threads import spans, spread
from voiceclone_cli.ops.types import Array, Fill


def residual_step(x: Array, activate: Fill, first: Conv, second: Conv) -> Array:
    """x + second(activate(first(activate(x)))), on [time, lanes, channels].

    Both convolutions have odd kernels, and keep the shape.
    """
    rows, (_, lanes, channels) = x.reshape(-1, x.shape[2]), x.shape
    inner, outer = first.tiled.interleaved(lanes), second.tiled.interleaved(lanes)
    y = allocate(rows.shape, x.dtype)

    def run(start: int) -> None:
        own = rows[start : start + block]
        length, low = _round_up(len(own), outer.row_multiple), start - outer.reach // 2
        hidden = aligned((_round_up(length + outer.reach, inner.row_multiple), channels), x.dtype)
        margin = inner.reach // 2
        activated = padded_rows(rows, low - margin, low + len(hidden) + margin, activate)
        inner.run(activated, hidden, first.bias)
        activate(hidden, activated[: len(hidden)])
        activated[: max(-low, 0)] = activated[len(rows) - low :] = 0  # beyond the signal's ends
        outer.run(activated[: length + outer.reach], hidden[:length], second.bias)
        np.add(own, hidden[: len(own)], out=y[start : start + block])

    # With its context, a block just fills the first convolution's tiles, which may be dilated.
    context = _round_up(outer.reach, outer.row_multiple)
    share = -(-len(rows) // len(spans(len(rows), inner.block_rows)))
    block = _round_up(share + context, inner.row_multiple) - context
    spread(run, range(0, len(rows), block))
    return y.reshape(x.shape)


def _round_up(count: int, multiple: int) -> int:
    return count + -count % multiple
