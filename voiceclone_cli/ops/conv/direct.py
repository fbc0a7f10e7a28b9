"""Convolution as its definition reads: gather each window, multiply by the kernel.

Any number of axes, stride, dilation and groups. Channels come last, and nothing is padded here.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceclone_cli.base.types import Array
from voiceclone_cli.ops.linear import product


@dataclass(frozen=True)
class DirectKernel:
    taps: Array  # [groups, *kernel, inputs / groups, outputs / groups]
    strides: tuple[int, ...]
    dilations: tuple[int, ...]

    @property
    def size(self) -> tuple[int, ...]:
        return self.taps.shape[1:-2]

    @property
    def reach(self) -> tuple[int, ...]:
        """How many more positions than one a window covers, on each axis."""
        return tuple(d * (k - 1) for d, k in zip(self.dilations, self.size, strict=True))

    def apply(self, x: Array) -> Array:
        """[batch, *positions, inputs] -> [batch, *windows, outputs]."""
        groups, rank = len(self.taps), len(self.size)
        windows = sliding_window_view(x, [r + 1 for r in self.reach], tuple(range(1, rank + 1)))
        windows = windows[:, *_every(self.strides), :, *_every(self.dilations)]
        places = windows.shape[: rank + 1]
        grouped = windows.reshape(*places, groups, -1, *self.size)
        columns = np.moveaxis(grouped, (rank + 1, rank + 2), (0, -1))
        matrices = self._matrices()
        y = _group_product(columns.reshape(groups, -1, matrices.shape[1]), matrices)
        return y.swapaxes(0, 1).reshape(*places, -1)

    def adjoint(self, y: Array, positions: tuple[int, ...]) -> Array:
        """Hand each output back to the window that it came from."""
        groups, (batch, *windows, _) = len(self.taps), y.shape
        rows = y.reshape(-1, groups, self.taps.shape[-1]).swapaxes(0, 1)
        columns = _group_product(rows, self._matrices().mT)
        columns = np.moveaxis(columns.reshape(groups, batch, *windows, *self.size, -1), 0, -2)
        x = np.zeros((batch, *positions, *columns.shape[-2:]), y.dtype)
        for tap in np.ndindex(self.size):
            axes = zip(tap, self.dilations, self.strides, windows, strict=True)
            seen = (slice(k * d, k * d + s * (n - 1) + 1, s) for k, d, s, n in axes)
            x[:, *seen] += columns[..., *tap, :, :]
        return x.reshape(batch, *positions, -1)

    def _matrices(self) -> Array:
        return self.taps.reshape(len(self.taps), -1, self.taps.shape[-1])


def _every(steps: tuple[int, ...]) -> list[slice]:
    return [slice(None, None, step) for step in steps]


def _group_product(rows: Array, matrices: Array) -> Array:
    if len(matrices) > 1:
        return rows @ matrices
    # Overlapping windows can survive a reshape as a view, and BLAS cannot read those.
    return product(np.ascontiguousarray(rows), matrices[0])
