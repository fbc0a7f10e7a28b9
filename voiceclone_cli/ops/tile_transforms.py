"""Ways to correlate a short tile with a kernel in few multiplications.

Each is three fixed matrices, with `outputs @ ((taps @ kernel) * (inputs @ tile))` equal to the
correlation. Across channels the elementwise product in the middle becomes a matrix product.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from voiceclone_cli.ops.types import Array

# Points further from the unit circle than these cost float32 too many digits.
_POINTS = (1.0, 0.0, -1.0, 2.0, -2.0, 0.5, -0.5)
LARGEST_POLYNOMIAL_TILE = len(_POINTS) + 1


@dataclass(frozen=True)
class TileTransform:
    inputs: Array  # [products, tile]
    taps: Array  # [products, kernel]
    outputs: Array  # [tile - kernel + 1, products]


@cache
def polynomial_transform(tile: int, kernel: int) -> TileTransform:
    """Toom-Cook (Winograd): one product a sample, by evaluation at small points and infinity."""

    def evaluation(terms: int) -> Array:
        finite = np.vander(_POINTS[: tile - 1], terms, increasing=True)
        return np.vstack([finite, np.eye(terms)[-1]])

    return TileTransform(
        np.linalg.inv(evaluation(tile)).T, evaluation(kernel), evaluation(tile - kernel + 1).T
    )


@cache
def fourier_transform(tile: int, kernel: int) -> TileTransform:
    """A real DFT of even size, with Gauss's three real products for each complex one."""

    def waves(length: int) -> tuple[Array, Array, Array]:
        phase = 2 * np.pi / tile * np.outer(np.arange(1, tile // 2), np.arange(length))
        real_bins = np.stack([np.ones(length), (-1.0) ** np.arange(length)])
        return real_bins, np.cos(phase), np.sin(phase)

    ends, cos, sin = waves(tile)
    inputs = np.vstack([ends, cos - sin, cos, sin])
    ends, cos, sin = waves(kernel)
    taps = np.vstack([ends / 2, cos, cos - sin, cos + sin]) * 2 / tile
    ends, cos, sin = waves(tile - kernel + 1)
    return TileTransform(inputs, taps, np.vstack([ends, cos - sin, sin, cos]).T)
