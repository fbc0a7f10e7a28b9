"""Depthwise convolution over time, where there is no channel product to give to BLAS."""

import numpy as np

from voiceclone_cli.ops.types import Array


class DepthwiseKernel:
    def __init__(self, taps: Array, dilation: int) -> None:
        self.taps = np.ascontiguousarray(taps)  # [kernel, channels]
        self.dilation = dilation
        self.reach = dilation * (len(taps) - 1)
        self.outputs = taps.shape[1]
        self.row_multiple = 1
        self.block_rows = max(64, 131072 // self.outputs)

    def run(self, rows: Array, out: Array) -> None:
        shape, item = (len(out), *self.taps.shape), rows.itemsize
        row = self.outputs * item
        windows = np.ndarray(shape, rows.dtype, rows, strides=(row, self.dilation * row, item))
        np.einsum("tkc,kc->tc", windows, self.taps, out=out)

    def adjoint(self) -> "DepthwiseKernel":
        return DepthwiseKernel(self.taps[::-1], self.dilation)
