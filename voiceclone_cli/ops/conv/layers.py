"""Convolution and its transpose, on channels-last data, as they are defined.

Weights come in PyTorch's and ONNX's layouts. They are frozen, so a pullback keeps no activations.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.conv.direct import DirectKernel
from voiceclone_cli.ops.linear import Linear
from voiceclone_cli.ops.shapes import pad

PerAxis = int | Sequence[int]
Padding = int | Sequence[tuple[int, int]]


class Conv:
    """[..., *positions, inputs] -> [..., *positions, outputs], with zero padding.

    `weight` is [outputs, inputs / groups, *kernel]. `padding` is one width for every side, or a
    (before, after) pair for each axis.
    """

    def __init__(
        self,
        weight: Array,
        bias: Array | None = None,
        *,
        stride: PerAxis = 1,
        dilation: PerAxis = 1,
        padding: Padding = 0,
        groups: int = 1,
    ) -> None:
        rank = weight.ndim - 2
        taps = np.moveaxis(weight.reshape(groups, -1, *weight.shape[1:]), (1, 2), (-1, -2))
        # Threads share a widening dense layer by its outputs, so those stay outermost in memory.
        is_widening = groups == 1 and weight[0].size == weight.shape[1] < len(weight)
        if not (is_widening and weight.flags.c_contiguous):
            taps = np.ascontiguousarray(taps)
        steps = (tuple(np.broadcast_to(step, rank).tolist()) for step in (stride, dilation))
        self.direct = DirectKernel(taps, *steps)
        self.bias, self.padding = bias, np.broadcast_to(padding, (rank, 2)).tolist()

    def __call__(self, x: Array) -> Vjp:
        if self.pointwise is not None:
            return self.pointwise(x)
        shape, item_axes = x.shape, len(self.padding) + 1
        y, pullback = self._convolve(x.reshape(-1, *shape[-item_axes:]))
        batched = y.shape
        return (
            y.reshape(*shape[:-item_axes], *y.shape[1:]),
            lambda grad: pullback(grad.reshape(batched)).reshape(shape),
        )

    @cached_property
    def pointwise(self) -> Linear | None:
        """The dense layer that this is, if it is one."""
        taps, unpadded = self.direct.taps, not np.any(self.padding)
        if unpadded and {*taps.shape[:-2], *self.direct.strides} == {1}:
            return Linear(taps.reshape(taps.shape[-2:]), self.bias)
        return None

    @property
    def is_depthwise(self) -> bool:
        """Over time, with stride 1, and each channel on its own."""
        return self.direct.strides == (1,) and self.direct.taps.shape[2:] == (1, 1)

    def _convolve(self, x: Array) -> Vjp:
        padded, pull_pad = pad(x, [(0, 0), *self.padding])
        y, positions = self.direct.apply(padded), padded.shape[1:-1]
        if self.bias is not None:
            y += self.bias
        return y, lambda grad: pull_pad(self.direct.adjoint(grad, positions))


@dataclass(frozen=True)
class EdgeConv:
    """Over time, padded to keep its length by repeating the first and last frames."""

    conv: Conv
    left: int  # how much of the padding comes first; if all, the convolution is causal

    @property
    def right(self) -> int:
        return self.conv.direct.reach[0] - self.left

    def __call__(self, x: Array) -> Vjp:
        widths = [(0, 0)] * (x.ndim - 2) + [(self.left, self.right)]
        return sequential(x, (partial(pad, widths=widths, mode="edge"), self.conv))


class ConvTranspose:
    """[..., time, inputs] -> [..., about stride x time, outputs].

    `weight` is [inputs, outputs / groups, kernel]. `padding` is trimmed from the result's ends.

    Output sample t stride + r needs only taps r, r + stride, ... So this is a polyphase filter:
    an ordinary convolution whose output channels are the `stride` phases. Its time-major rows are
    already the upsampled signal.
    """

    def __init__(
        self,
        weight: Array,
        bias: Array | None = None,
        *,
        stride: int = 1,
        padding: Padding = 0,
        output_padding: int = 0,
        groups: int = 1,
    ) -> None:
        inputs, group_outputs, kernel = weight.shape
        [(self.skipped, dropped)] = np.broadcast_to(padding, (1, 2)).tolist()
        self.extra = kernel - stride - self.skipped - dropped + output_padding
        self.stride, self.groups = stride, groups

        depth = -(-kernel // stride)
        taps = np.pad(weight, ((0, 0), (0, 0), (0, depth * stride - kernel)))
        taps = taps.reshape(groups, inputs // groups, group_outputs, depth, stride)
        taps = taps[..., ::-1, :].transpose(0, 4, 2, 1, 3)  # [group, phase, output, input, depth]
        if bias is not None:
            bias = np.tile(bias.reshape(groups, 1, -1), (1, stride, 1)).ravel()
        self.phases = Conv(
            taps.reshape(-1, inputs // groups, depth),
            bias,
            padding=[(depth - 1, depth - 1 + -(-output_padding // stride))],
            groups=groups,
        )

    def __call__(self, x: Array) -> Vjp:
        phases, pull_phases = self.phases(x)
        *batch, frames, _ = shape = phases.shape
        y = phases.reshape(*batch, frames, self.groups, self.stride, -1).swapaxes(-2, -3)
        y = y.reshape(*batch, frames * self.stride, -1)
        surplus = y.shape[-2] - self.skipped - (x.shape[-2] * self.stride + self.extra)
        y, pull_trim = pad(y, [(0, 0)] * len(batch) + [(-self.skipped, -surplus)])

        def pullback(grad: Array) -> Array:
            grad = pull_trim(grad).reshape(*batch, frames, self.stride, self.groups, -1)
            return pull_phases(grad.swapaxes(-2, -3).reshape(shape))

        return y, pullback
