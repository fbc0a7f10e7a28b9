"""A ConvNeXt block for short, padded sequences, in as few NumPy calls as it takes.

Supertonic's flow runs 140 of these on some 44 frames each. At that size a call costs as much as
its arithmetic, and only one thread at a time can make calls.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from voiceclone_cli.ops.compose import chain
from voiceclone_cli.ops.conv import Conv
from voiceclone_cli.ops.conv_depthwise import weigh_windows
from voiceclone_cli.ops.types import Array, Op, Unary


@dataclass(frozen=True)
class MaskedConvNext:
    """On [batch, time, channels]. The first and last frames are repeated as padding."""

    depthwise: Conv
    left: int  # how much of the padding comes before the first frame
    norm: Op
    feed_forward: Op
    gamma: Array

    def __call__(self, x: Array, mask: Array) -> Unary:
        # For one unpadded text, the mask is all ones.
        masking: list[Op] = [] if (mask == 1).all() else [partial(_scaled, factor=mask)]
        branch = (self._mix, *masking, self.norm, self.feed_forward)

        def residual(x: Array) -> Unary:
            y, pull_branch = chain(x, branch)
            y *= self.gamma
            y += x
            return y, lambda grad: grad + pull_branch(grad * self.gamma)

        return chain(x, (*masking, residual, *masking))

    def _mix(self, x: Array) -> Unary:
        plain, left, (batch, time, channels) = self.depthwise.plain, self.left, x.shape
        taps, [dilation], [reach] = self.depthwise.channel_taps, plain.dilations, plain.reach
        padded = x.take(np.arange(-left, time + reach - left), axis=1, mode="clip")
        y = weigh_windows(padded, taps, dilation)
        if self.depthwise.bias is not None:
            y += self.depthwise.bias

        def pullback(grad: Array) -> Array:
            spaced = np.zeros((batch, time + 2 * reach, channels), grad.dtype)
            spaced[:, reach : reach + time] = grad
            d_padded = weigh_windows(spaced, taps[::-1], dilation)
            d_padded[:, left] += d_padded[:, :left].sum(axis=1)
            d_padded[:, left + time - 1] += d_padded[:, left + time :].sum(axis=1)
            return d_padded[:, left : left + time]

        return y, pullback


def _scaled(x: Array, factor: Array) -> Unary:
    return x * factor, lambda grad: grad * factor
