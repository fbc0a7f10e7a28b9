"""Multiplying a few rows by a large frozen matrix, on CPUs with AVX-512.

BLAS repacks a matrix for every product, and with 44 rows that costs as much as the arithmetic.
But OpenBLAS's AVX-512 build does small products in place. So the matrix is packed once, into
panels of eight outputs, and each panel is one small product with the rows laid out as columns.
"""

from functools import cache, cached_property

import numpy as np
from threadpoolctl import threadpool_info

from voiceclone_cli.ops.memory import aligned
from voiceclone_cli.ops.types import Array

PANEL = 8  # outputs; OpenBLAS's kernel keeps that many in registers
# A product is small up to a million multiplications: PANEL x MOST_INPUTS x _MOST_COLUMNS.
MOST_INPUTS = 1024
_MOST_COLUMNS = 112
_VECTOR = 16  # float32 values
_ALL = slice(None)


@cache
def blas_favours_panels() -> bool:
    kernels = {library.get("architecture") for library in threadpool_info()}
    return not kernels.isdisjoint({"SkylakeX", "Cooperlake", "SapphireRapids"})


class Panels:
    def __init__(self, matrix: Array) -> None:
        """`matrix` is [inputs, outputs], both multiples of `PANEL`."""
        self.inputs, self.outputs = matrix.shape
        self._panels = aligned((self.outputs // PANEL, self.inputs, PANEL), matrix.dtype)
        self._panels[...] = matrix.reshape(self.inputs, -1, PANEL).swapaxes(0, 1)

    @cached_property
    def transposed(self) -> "Panels":
        return Panels(self._panels.mT.reshape(self.outputs, self.inputs))

    def apply(self, columns: Array, inputs: slice = _ALL, outputs: slice = _ALL) -> Array:
        """[groups, inputs, width] -> [groups, outputs, width], by that part of the matrix."""
        start, stop, _ = outputs.indices(self.outputs)
        panels = self._panels[start // PANEL : stop // PANEL, inputs]
        groups, _, width = columns.shape
        out = aligned((groups, len(panels), PANEL, width), columns.dtype)
        np.matmul(panels.mT, columns[:, None], out=out)
        return out.reshape(groups, -1, width)


def as_columns(rows: Array) -> Array:
    """[count, features] -> [groups, features, width], with zeros to fill whole vectors."""
    groups = -(-len(rows) // _MOST_COLUMNS)
    width = _VECTOR * -(-len(rows) // (groups * _VECTOR))
    columns = aligned((groups, rows.shape[1], width), rows.dtype)
    for index, group in enumerate(columns):
        own = rows[index * width : (index + 1) * width]
        if len(own) < width:
            group.fill(0)
        group[:, : len(own)] = own.T
    return columns


def as_rows(columns: Array, count: int) -> Array:
    return np.ascontiguousarray(columns.mT).reshape(-1, columns.shape[1])[:count]
