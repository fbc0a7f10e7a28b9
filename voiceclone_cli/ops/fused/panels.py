"""Multiplying a few rows by a large frozen matrix, on CPUs with AVX-512.

BLAS repacks a matrix for every product, and with 44 rows that costs as much as the arithmetic.
But OpenBLAS's AVX-512 build does small products in place. So the matrix is packed once, into
panels of eight outputs, and each panel is one small product with the rows laid out as columns.
"""

import math
from functools import cache, cached_property

import numpy as np
from threadpoolctl import threadpool_info

from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.memory import aligned, workspace

PANEL = 8  # outputs; OpenBLAS's kernel keeps that many in registers
# A product is small up to a million multiplications: PANEL x MOST_INPUTS x _MOST_COLUMNS.
MOST_INPUTS = 1024
_MOST_COLUMNS = 112
_VECTOR = 16  # float32 values


@cache
def blas_favours_panels() -> bool:
    kernels = {library.get("architecture") for library in threadpool_info()}
    return not kernels.isdisjoint({"SkylakeX", "Cooperlake", "SapphireRapids"})


class Panels:
    def __init__(self, matrix: Array, bias: Array | None = None) -> None:
        """`matrix` is [inputs, outputs], both multiples of `PANEL`. A bias is one more input."""
        self.inputs, self.outputs = matrix.shape
        rows = matrix if bias is None else np.vstack([matrix, bias])
        self._panels = aligned((self.outputs // PANEL, len(rows), PANEL), matrix.dtype).mT
        self._panels[...] = rows.T.reshape(self._panels.shape)

    @cached_property
    def transposed(self) -> "Panels":
        return Panels(self._panels.reshape(self.outputs, -1)[:, : self.inputs])

    def some_outputs(self, columns: Array, outputs: slice, out: Array) -> None:
        """Fill `out` [groups, those outputs, width] from what `as_columns` gave."""
        panels = self._panels[outputs.start // PANEL : outputs.stop // PANEL]
        _multiply(panels, columns[:, : panels.shape[2]], out)

    def from_inputs(self, columns: Array, inputs: slice, out: Array) -> None:
        """Fill `out` [groups, outputs, width] with what those inputs contribute, and no bias."""
        _multiply(self._panels[..., inputs], columns, out)


def column_groups(count: int) -> tuple[int, int]:
    """How many groups that many rows are laid out in, and the width of each."""
    groups = -(-count // _MOST_COLUMNS)
    return groups, _VECTOR * -(-count // (groups * _VECTOR))


def as_columns(rows: Array) -> Array:
    """[count, features] -> [groups, features + 1, width], good until this thread's next call.

    Ones fill the last feature, for a bias to multiply, and the rest of the last vector.
    """
    count, features = rows.shape
    groups, width = column_groups(count)
    # Rows that lie a power of two apart evict each other from the cache while they are transposed.
    spaced = workspace("spaced", (groups * width, features + _VECTOR), rows.dtype)
    spaced[:count, :features] = rows
    spaced[:count, features] = spaced[count:] = 1
    columns = workspace("columns", (groups, features + 1, width), rows.dtype)
    columns[...] = spaced[:, : features + 1].reshape(groups, width, -1).mT
    return columns


def as_rows(columns: Array, batch: tuple[int, ...]) -> Array:
    """[groups, features, width] -> [*batch, features], in new memory."""
    rows = columns.mT.copy().reshape(-1, columns.shape[1])
    return rows[: math.prod(batch)].reshape(*batch, -1)


def _multiply(panels: Array, columns: Array, out: Array) -> None:
    np.matmul(panels, columns[:, None], out=out.reshape(len(out), len(panels), PANEL, -1))
