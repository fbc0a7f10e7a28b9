"""A ConvNeXt block, in as few NumPy calls as it takes.

Supertonic's flow runs 140 of these on some 44 frames each. At that size a call costs as much as
its arithmetic, and only one thread at a time can make calls.
"""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.base.types import Array, Op, Vjp
from voiceclone_cli.ops.compose import grad_enabled, not_recorded
from voiceclone_cli.ops.conv.depthwise import DepthwiseKernel
from voiceclone_cli.ops.conv.layers import EdgeConv
from voiceclone_cli.ops.convnext import ConvNext
from voiceclone_cli.ops.linear import FeedForward, Linear
from voiceclone_cli.parallel.threads import spans, spread

_BLOCK_FRAMES = 1024  # enough to repay BLAS's repacking of the weights for each block


@dataclass(frozen=True)
class FusedConvNext:
    """Of the layer norm, all that is left to do is to centre each frame and give it length 1."""

    dwconv: EdgeConv
    epsilon: float  # added to a frame's squared length
    feed_forward: Op
    depthwise: DepthwiseKernel
    adjoint: DepthwiseKernel
    averager: Array  # a frame's mean is its product with this

    @classmethod
    def of(cls, block: ConvNext) -> "FusedConvNext":
        """Folds the norm's weights into the layer after it, and `gamma` into the one before it."""
        norm, expand, contract, gamma = block.norm, block.pwconv1, block.pwconv2, block.gamma
        weight = expand.weight * (norm.gain[:, None] * len(norm.gain) ** 0.5)
        weight -= weight.mean(axis=0)  # which makes no difference to a centred frame
        shift = np.einsum("c,ch->h", norm.bias, expand.weight)  # BLAS's sum varies with its threads
        bias = shift if expand.bias is None else shift + expand.bias
        last_bias = None if contract.bias is None else contract.bias * gamma
        folded = FeedForward(Linear(weight, bias), Linear(contract.weight * gamma, last_bias))
        kernel, width = DepthwiseKernel.of(block.dwconv.conv.direct), len(norm.gain)
        averager = np.full_like(norm.gain, 1 / width)
        return cls(block.dwconv, norm.epsilon * width, folded, kernel, kernel.adjoint(), averager)

    def __call__(self, x: Array) -> Vjp:
        if not grad_enabled.get():
            return self._in_blocks(x), not_recorded
        left, reach, time = self.dwconv.left, self.depthwise.reach, x.shape[-2]
        units, scale = self._normed(x, 0, time)
        y, pull_feed_forward = self.feed_forward(units)
        y += x

        def pullback(grad: Array) -> Array:
            d_units = pull_feed_forward(grad)  # centred already, by the weights that `of` makes
            d_units -= units * np.vecdot(d_units, units)[..., None]
            *batch, _, channels = grad.shape
            spaced = np.zeros((*batch, time + 2 * reach, channels), grad.dtype)
            np.multiply(d_units, scale, out=spaced[..., reach : reach + time, :])
            d_padded = self.adjoint.apply(spaced)
            d_padded[..., left, :] += np.add.reduce(d_padded[..., :left, :], -2)
            d_padded[..., left + time - 1, :] += np.add.reduce(d_padded[..., left + time :, :], -2)
            return np.add(d_padded[..., left : left + time, :], grad, out=d_units)

        return y, pullback

    def _in_blocks(self, x: Array) -> Array:
        y = np.empty_like(x, order="C")

        def run(frames: slice) -> None:
            units, _ = self._normed(x, frames.start, frames.stop)
            np.add(x[..., frames, :], self.feed_forward(units)[0], out=y[..., frames, :])

        spread(run, spans(x.shape[-2], _BLOCK_FRAMES))
        return y

    def _normed(self, x: Array, start: int, stop: int) -> tuple[Array, Array]:
        """Those frames of the convolution at length 1, and what each was multiplied by."""
        read = np.arange(start - self.dwconv.left, stop - self.dwconv.left + self.depthwise.reach)
        units = self.depthwise.apply(x.take(read, axis=-2, mode="clip"))
        if self.dwconv.conv.bias is not None:
            units += self.dwconv.conv.bias
        units -= np.vecdot(units, self.averager)[..., None]
        scale = (np.vecdot(units, units)[..., None] + self.epsilon) ** -0.5
        units *= scale
        return units, scale
