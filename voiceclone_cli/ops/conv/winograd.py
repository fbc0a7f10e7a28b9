"""Winograd (Toom-Cook) convolution over time: three BLAS calls, and far fewer multiplications.

Time is cut into overlapping tiles. A small fixed matrix transforms each tile, every transformed
row gets one channel product, and a second fixed matrix transforms back. Kernel 11 then needs 2.3
channel products for each output instead of 11.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.types import Array
from voiceclone_cli.ops.conv.toom_cook import transform_for
from voiceclone_cli.ops.linear import stacked_product
from voiceclone_cli.parallel.memory import aligned, workspace

# A block has enough tiles to make each channel product efficient, and otherwise stays in cache.
_BLOCK_TILES = 128
_BLOCK_VALUES = 196608
_SMALL_WEIGHTS = 64 * 64  # BLAS is slow to read these transposed, and a copy takes little room


class WinogradKernel:
    def __init__(self, analysis: Array, weights: Array, synthesis: Array, dilation: int) -> None:
        self.analysis = analysis  # the input transform B^T (Lavin and Gray, 2016), [products, tile]
        self.weights = weights  # the transformed filters G g, [products, inputs, outputs]
        self.synthesis = synthesis  # the output transform A^T, [step, products]
        self.dilation, self.outputs, step = dilation, weights.shape[2], len(synthesis)
        self.reach = dilation * (analysis.shape[1] - step)
        self.row_multiple = dilation * step
        self.block_rows = max(step * _BLOCK_TILES, _BLOCK_VALUES // self.outputs)

    @classmethod
    def of(cls, taps: Array, dilation: int) -> "WinogradKernel":
        """`taps` is [kernel, inputs, outputs]."""
        transform = transform_for(len(taps))
        analysis, lift, synthesis = (matrix.astype(taps.dtype, order="C") for matrix in transform)
        weights = aligned((len(lift), *taps.shape[1:]), taps.dtype)
        np.matmul(lift, taps.reshape(len(taps), -1), out=weights.reshape(len(lift), -1))
        return cls(analysis, weights, synthesis, dilation)

    def run(self, rows: Array, out: Array, bias: Array | None) -> None:
        self._bound(rows, out, bias)()

    def buffered(
        self, count: int, dtype: DTypeLike, bias: Array | None
    ) -> tuple[Array, Array, Callable[[], None]]:
        """`rows` and `out` for at least `count` outputs, and a call that fills `out` from `rows`.

        To spare the cache, both lie in this thread's workspaces, which any Winograd kernel's run
        overwrites: `rows` is read before `mixed` is written, and `out` written after `spectra`
        is read.
        """
        count += -count % self.row_multiple
        rows = workspace("mixed", (count + self.reach, self.weights.shape[1]), dtype)
        out = workspace("spectra", (count, self.outputs), dtype)
        if bias is not None:  # broadcasting would add it a short row at a time
            bias = np.tile(bias, (count // len(self.synthesis), 1))
        return rows, out, self._bound(rows, out, bias)

    def _bound(self, rows: Array, out: Array, bias: Array | None) -> Callable[[], None]:
        (products, tile), step = self.analysis.shape, len(self.synthesis)
        count, inputs = len(out) // self.row_multiple, rows.shape[1]
        # A dilated convolution is an undilated one on rows that are `dilation` times as wide.
        width, item = self.dilation * inputs, rows.itemsize
        strides = (step * width * item, width * item, item)
        tiles = np.ndarray((count, tile, width), rows.dtype, rows, strides=strides)
        spectra = _planes("spectra", products, count * width, rows)
        mixed = _planes("mixed", products, count * self.dilation * self.outputs, rows)
        spectra_by_tile, mixed_by_tile = (
            planes.reshape(products, count, -1).swapaxes(0, 1) for planes in (spectra, mixed)
        )
        spectra = spectra.reshape(products, -1, inputs)
        mixed = mixed.reshape(products, -1, self.outputs)
        out = out.reshape(count, step, -1)
        first = mixed[0]  # synthesis adds the first product to every output

        def run() -> None:
            stacked_product(self.analysis, tiles, spectra_by_tile)
            stacked_product(spectra, self.weights, mixed)
            if bias is not None:
                np.add(first, bias, first)
            stacked_product(self.synthesis, mixed_by_tile, out)

        return run

    def adjoint(self) -> "WinogradKernel":
        """Flipping the kernel equals flipping time, so the transformed weights serve again."""
        analysis, synthesis = self.analysis[:, ::-1].copy(), self.synthesis[::-1].copy()
        weights = self.weights.mT
        if weights[0].size <= _SMALL_WEIGHTS:
            weights = aligned(weights.shape, weights.dtype)
            weights[...] = self.weights.mT
        return WinogradKernel(analysis, weights, synthesis, self.dilation)

    def interleaved(self, lanes: int) -> "WinogradKernel":
        return WinogradKernel(self.analysis, self.weights, self.synthesis, self.dilation * lanes)


def _planes(name: str, count: int, size: int, like: Array) -> Array:
    """Scratch rows, spaced so that they do not all compete for the same cache sets."""
    return workspace(name, (count, size + 16), like.dtype)[:, :size]
