"""Depthwise convolution over time, where there is no channel product to give to BLAS."""

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.ops.conv.direct import DirectKernel


class DepthwiseKernel:
    def __init__(self, taps: Array, dilation: int) -> None:
        self.taps = np.ascontiguousarray(taps)  # [kernel, channels]
        self.dilation = dilation
        self.reach = dilation * (len(taps) - 1)
        self.outputs = taps.shape[1]
        self.row_multiple = 1
        self.block_rows = max(64, 131072 // self.outputs)

    @classmethod
    def of(cls, direct: DirectKernel) -> "DepthwiseKernel":
        return cls(direct.taps[:, :, 0, 0].T, *direct.dilations)

    def apply(self, rows: Array, out: Array | None = None) -> Array:
        """On contiguous [..., time, channels], with no padding."""
        item, row = rows.itemsize, rows.itemsize * self.outputs
        shape = (*rows.shape[:-2], rows.shape[-2] - self.reach, *self.taps.shape)
        strides = (*rows.strides[:-2], row, self.dilation * row, item)
        windows = np.ndarray(shape, rows.dtype, rows, strides=strides)
        return np.einsum("...tkc,kc->...tc", windows, self.taps, out=out)

    def run(self, rows: Array, out: Array, bias: Array | None) -> None:
        self.apply(rows, out)
        if bias is not None:
            out += bias

    def adjoint(self) -> "DepthwiseKernel":
        return DepthwiseKernel(self.taps[::-1], self.dilation)
