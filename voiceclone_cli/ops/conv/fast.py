"""Choosing the fastest kernel for a convolution: Winograd, im2col, depthwise or direct."""

from functools import cached_property

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.conv.blocks import BlockKernel, correlate
from voiceclone_cli.ops.conv.depthwise import DepthwiseKernel
from voiceclone_cli.ops.conv.im2col import Im2colKernel
from voiceclone_cli.ops.conv.layers import Conv
from voiceclone_cli.ops.conv.toom_cook import transform_for
from voiceclone_cli.ops.conv.winograd import WinogradKernel

# Measured break-even points of the Winograd transform.
_FEWEST_TILES = 40
_FEWEST_PRODUCTS_SAVED = 97  # for each output value: channels x (kernel - 1)


class FastConv(Conv):
    """Its weights are transformed when a kernel is first used."""

    def __init__(self, conv: Conv) -> None:
        self.direct, self.bias, self.padding = conv.direct, conv.bias, conv.padding

    @cached_property
    def winograd(self) -> WinogradKernel:
        """For a convolution over time, with stride 1 and one group."""
        return WinogradKernel.of(self.direct.taps[0], *self.direct.dilations)

    @cached_property
    def winograd_adjoint(self) -> WinogradKernel:
        return self.winograd.adjoint()

    def _convolve(self, x: Array) -> Vjp:
        if not self._repays_a_kernel(length := x.shape[1]):
            return super()._convolve(x)
        [(left, right)], (kernel, adjoint) = self.padding, self._kernels
        y = correlate(kernel, x, left, left + length + right - kernel.reach, self.bias)
        return y, lambda grad: correlate(adjoint, grad, kernel.reach - left, length)

    def _repays_a_kernel(self, length: int) -> bool:
        groups, size = self.direct.taps.shape[:2]
        if groups > 1 or self.direct.strides != (1,):
            return self.is_depthwise
        return length >= _FEWEST_TILES * len(transform_for(size).outputs)

    @cached_property
    def _kernels(self) -> tuple[BlockKernel, BlockKernel]:
        groups, size, inputs, outputs = self.direct.taps.shape
        kernel: BlockKernel
        if groups > 1:
            kernel = DepthwiseKernel.of(self.direct)
        elif 2 * inputs * outputs / (inputs + outputs) * (size - 1) >= _FEWEST_PRODUCTS_SAVED:
            kernel = self.winograd
        else:
            kernel = Im2colKernel(self.direct.taps[0], *self.direct.dilations)
        return kernel, kernel.adjoint()
