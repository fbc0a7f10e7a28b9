"""Convolution and its transpose, on channels-last data, by the fastest kernel that fits.

Weights come in PyTorch's and ONNX's layouts. They are frozen, so a pullback keeps no activations.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from voiceclone_cli.ops.conv.blocks import BlockKernel, correlate
from voiceclone_cli.ops.conv.depthwise import DepthwiseKernel
from voiceclone_cli.ops.conv.direct import DirectKernel
from voiceclone_cli.ops.conv.im2col import NarrowKernel
from voiceclone_cli.ops.conv.toom_cook import transform_for
from voiceclone_cli.ops.conv.winograd import WinogradKernel
from voiceclone_cli.ops.linear import Linear
from voiceclone_cli.ops.shapes import pad
from voiceclone_cli.types import Array, Vjp

PerAxis = int | Sequence[int]
Padding = int | Sequence[tuple[int, int]]

# Measured break-even points of the tiled transform.
_FEWEST_TILES = 40
_FEWEST_PRODUCTS_SAVED = 97  # for each output value: channels x (kernel - 1)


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
        self.plain = _plain_kernel(weight, stride, dilation, groups)
        self.bias = bias
        self.padding = _pairs(padding, weight.ndim - 2)

    def __call__(self, x: Array) -> Vjp:
        if self.pointwise is not None:
            return self.pointwise(x)
        shape, item_axes = x.shape, len(self.padding) + 1
        batch = x.reshape(-1, *shape[-item_axes:])
        kernels = self._tuned_for(shape[-2])
        y, pullback = self._by_blocks(batch, *kernels) if kernels else self._by_windows(batch)
        batched = y.shape
        return (
            y.reshape(*shape[:-item_axes], *y.shape[1:]),
            lambda grad: pullback(grad.reshape(batched)).reshape(shape),
        )

    @cached_property
    def pointwise(self) -> Linear | None:
        """The dense layer that this is, if it is one."""
        taps, unpadded = self.plain.taps, not np.any(self.padding)
        if unpadded and {*taps.shape[:-2], *self.plain.strides} == {1}:
            return Linear(taps.reshape(taps.shape[-2:]), self.bias)
        return None

    @property
    def is_depthwise(self) -> bool:
        """Over time, with a step of 1, and each channel on its own."""
        return self.plain.strides == (1,) and self.plain.taps.shape[2:] == (1, 1)

    @cached_property
    def channel_taps(self) -> Array:
        """A depthwise convolution's weights, as [kernel, channels]."""
        return np.ascontiguousarray(self.plain.taps[:, :, 0, 0].T)

    @cached_property
    def tiled(self) -> WinogradKernel:
        """For a convolution over time, with a step of 1 and one group."""
        return WinogradKernel.of(self.plain.taps[0], *self.plain.dilations)

    def _by_windows(self, x: Array) -> Vjp:
        padded, pull_pad = pad(x, [(0, 0), *self.padding])
        y, positions = self.plain.apply(padded), padded.shape[1:-1]
        if self.bias is not None:
            y += self.bias
        return y, lambda grad: pull_pad(self.plain.adjoint(grad, positions))

    def _by_blocks(self, x: Array, kernel: BlockKernel, adjoint: BlockKernel) -> Vjp:
        [(left, right)], length = self.padding, x.shape[1]
        y = correlate(kernel, x, left, left + length + right - kernel.reach, self.bias)
        return y, lambda grad: correlate(adjoint, grad, kernel.reach - left, length)

    def _tuned_for(self, length: int) -> tuple[BlockKernel, BlockKernel] | None:
        """A tuned kernel and its adjoint, unless the plain one is best for this input."""
        if self.plain.strides != (1,):
            return None
        groups, kernel, _, _ = self.plain.taps.shape
        if groups > 1:
            return self._tuned if self.is_depthwise else None
        return self._tuned if length >= _FEWEST_TILES * len(transform_for(kernel).outputs) else None

    @cached_property
    def _tuned(self) -> tuple[BlockKernel, BlockKernel]:
        taps, [dilation] = self.plain.taps, self.plain.dilations
        groups, size, inputs, outputs = taps.shape
        channels = 2 * inputs * outputs / (inputs + outputs)
        kernel: BlockKernel
        if groups > 1:
            kernel = DepthwiseKernel(self.channel_taps, dilation)
        elif channels * (size - 1) >= _FEWEST_PRODUCTS_SAVED:
            kernel = self.tiled
        else:
            kernel = NarrowKernel(taps[0], dilation)
        return kernel, kernel.adjoint()


class ConvTranspose:
    """[..., time, inputs] -> [..., about stride x time, outputs].

    `weight` is [inputs, outputs / groups, kernel]. `padding` is trimmed from the result's ends.

    Output sample t stride + r needs only taps r, r + stride, ... So this is an ordinary
    convolution whose output channels are the `stride` phases, and time-major rows of that
    convolution are already the upsampled signal.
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
        [(self.skipped, dropped)] = _pairs(padding, 1)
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


def _plain_kernel(weight: Array, stride: PerAxis, dilation: PerAxis, groups: int) -> DirectKernel:
    rank = weight.ndim - 2
    grouped = weight.reshape(groups, -1, *weight.shape[1:])
    taps = np.moveaxis(grouped, (1, 2), (-1, -2))
    # Threads share a widening dense layer by its outputs, so those stay outermost in memory.
    is_widening = groups == 1 and weight[0].size == weight.shape[1] < len(weight)
    if not (is_widening and weight.flags.c_contiguous):
        taps = np.ascontiguousarray(taps)
    return DirectKernel(taps, _per_axis(stride, rank), _per_axis(dilation, rank))


def _per_axis(value: PerAxis, rank: int) -> tuple[int, ...]:
    return (value,) * rank if isinstance(value, int) else tuple(value)


def _pairs(padding: Padding, rank: int) -> list[tuple[int, int]]:
    return [(padding, padding)] * rank if isinstance(padding, int) else list(padding)
