"""Correlating a short tile with a kernel in few multiplications, by evaluation at points.

Polynomials multiply pointwise, and a tile of n samples takes n points. A real point costs one
product (Toom-Cook, Winograd) and a conjugate pair costs three. But more than about ten real points
cost float32 too many digits, so long tiles put the rest on the unit circle, as a DFT does.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from voiceclone_cli.base.types import Array

# Point 1 comes first in both, as its product goes to every output alike: a bias can join it.
_SHORT_TILE = np.array([1, -1, 0, np.inf, 0.5, -0.5, 2, -2])
_LONG_TILE = np.outer([1, 0.32, 0.76, 1 / 0.32, 1 / 0.76], [1, -1]).ravel()  # by least error
# With these turns w, any complex product a b is 4/3 of the sum of w Re(w a) Re(w b).
_TURNS = np.exp(2j * np.pi / 3 * np.arange(3))


class TileTransform(NamedTuple):
    """The correlation is `outputs @ ((taps @ kernel) * (inputs @ tile))`.

    Across channels, the elementwise product in the middle becomes a matrix product.
    """

    inputs: Array  # [products, tile]
    taps: Array  # [products, kernel]
    outputs: Array  # [tile - kernel + 1, products]


@cache
def transform_for(kernel: int) -> TileTransform:
    if kernel <= len(_SHORT_TILE) // 2:
        return _transform(kernel, _SHORT_TILE, np.zeros(0))
    # The tile is twice the kernel. A longer one saves products, but its transforms cost as much.
    pairs = kernel - len(_LONG_TILE) // 2
    # The real points crowd the circle's two ends, so the pairs keep away from there.
    angles = np.pi * (np.arange(pairs) + 1.5) / (pairs + 2)
    return _transform(kernel, _LONG_TILE, angles)


def _transform(kernel: int, real_points: Array, angles: Array) -> TileTransform:
    points = np.r_[real_points, np.exp(1j * angles), np.exp(-1j * angles)]
    tile, real = len(points), len(real_points)

    def real_rows(matrix: Array, scale: float = 1) -> Array:
        pairs = matrix[real : real + len(angles)] * scale
        return np.vstack([matrix[:real], *(turn * pairs for turn in _TURNS)]).real

    return TileTransform(
        real_rows(np.linalg.inv(_powers(points, tile)).T, 2 * 4 / 3),  # 2 for the conjugate
        real_rows(_powers(points, kernel)),
        real_rows(_powers(points, tile - kernel + 1)).T,
    )


def _powers(points: Array, count: int) -> Array:
    """1, z, z^2, ... for each point, scaled so that none exceeds 1. That serves infinity too."""
    rising = np.arange(count)
    return np.array([z**rising if abs(z.real) <= 1 else z.real ** -rising[::-1] for z in points])
