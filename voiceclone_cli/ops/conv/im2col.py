"""im2col convolution over time, for too few channels or taps to repay a Winograd transform."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from voiceclone_cli.base.types import Array


class Im2colKernel:
    def __init__(self, taps: Array, dilation: int) -> None:
        self.taps = np.ascontiguousarray(taps)  # [kernel, inputs, outputs]
        self.dilation = dilation
        kernel, inputs, self.outputs = taps.shape
        self.reach = dilation * (kernel - 1)
        self.row_multiple = 16  # any would do; this many make a bias cheap to add
        self.block_rows = max(256, 262144 // (kernel * inputs))

    def run(self, rows: Array, out: Array, bias: Array | None) -> None:
        kernel, row = len(self.taps), rows.shape[1] * rows.itemsize
        # With each row seen as one opaque item, NumPy copies rows instead of looping inside them.
        items = rows.view(f"V{row}")
        windows = as_strided(items, (len(out), kernel), (row, self.dilation * row)).copy()
        np.matmul(windows.view(rows.dtype), self.taps.reshape(-1, self.outputs), out=out)
        if bias is not None:
            wide = out.reshape(-1, self.row_multiple * self.outputs)  # NumPy is slow on short rows
            wide += np.tile(bias, self.row_multiple)

    def adjoint(self) -> "Im2colKernel":
        return Im2colKernel(self.taps[::-1].mT, self.dilation)
