"""Convolution over time in a transform domain: three BLAS calls, and far fewer multiplications.

Time is cut into overlapping tiles. A small fixed matrix transforms each tile, every transformed
row gets one channel product, and a second fixed matrix transforms back. Kernel 11 then needs 2.2
channel products for each output instead of 11.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import as_strided

from voiceclone_cli.ops.linear import stacked_product
from voiceclone_cli.ops.tile_transforms import (
    LARGEST_POLYNOMIAL_TILE,
    TileTransform,
    fourier_transform,
    polynomial_transform,
)
from voiceclone_cli.ops.types import Array


def transform_for(kernel: int) -> TileTransform:
    if kernel <= 4:
        return polynomial_transform(LARGEST_POLYNOMIAL_TILE, kernel)
    return fourier_transform(2 * kernel + 8, kernel)


@dataclass(frozen=True)
class TiledKernel:
    analysis: Array  # [products, tile]
    weights: Array  # [products, inputs, outputs]
    synthesis: Array  # [step, products]
    dilation: int

    @classmethod
    def of(cls, taps: Array, dilation: int) -> "TiledKernel":
        """`taps` is [kernel, inputs, outputs]."""
        transform = transform_for(len(taps))
        analysis, lift, synthesis = (
            matrix.astype(taps.dtype, order="C")
            for matrix in (transform.inputs, transform.taps, transform.outputs)
        )
        return cls(analysis, np.tensordot(lift, taps, 1), synthesis, dilation)

    @property
    def reach(self) -> int:
        return self.dilation * (self.analysis.shape[1] - len(self.synthesis))

    @property
    def outputs(self) -> int:
        return self.weights.shape[2]

    @property
    def row_multiple(self) -> int:
        return self.dilation * len(self.synthesis)

    @property
    def block_rows(self) -> int:
        """Enough tiles to make each channel product efficient, and few enough to stay in cache."""
        return len(self.synthesis) * max(128, 8192 // self.outputs)

    def run(self, rows: Array, out: Array) -> None:
        (products, tile), step = self.analysis.shape, len(self.synthesis)
        count, inputs = len(out) // self.row_multiple, rows.shape[1]
        # A dilated convolution is an undilated one on rows that are `dilation` times as wide.
        width, item = self.dilation * inputs, rows.itemsize
        tiles = as_strided(rows, (count, tile, width), (step * width * item, width * item, item))

        spectra = _planes(products, count * width, rows)
        stacked_product(
            self.analysis, tiles, out=spectra.reshape(products, count, -1).swapaxes(0, 1)
        )
        mixed = _planes(products, count * self.dilation * self.outputs, rows)
        stacked_product(
            spectra.reshape(products, -1, inputs),
            self.weights,
            out=mixed.reshape(products, -1, self.outputs),
        )
        by_tile = mixed.reshape(products, count, -1).swapaxes(0, 1)
        stacked_product(self.synthesis, by_tile, out=out.reshape(count, step, -1))

    def adjoint(self) -> "TiledKernel":
        """Flipping the kernel equals flipping time, so the transformed weights serve again."""
        analysis, synthesis = self.analysis[:, ::-1].copy(), self.synthesis[::-1].copy()
        return TiledKernel(analysis, self.weights.mT, synthesis, self.dilation)

    def interleaved(self, lanes: int) -> "TiledKernel":
        return replace(self, dilation=self.dilation * lanes)


def _planes(count: int, size: int, like: Array) -> Array:
    """Scratch rows, spaced so that they do not all compete for the same cache sets."""
    return np.empty((count, size + 16), like.dtype)[:, :size]
