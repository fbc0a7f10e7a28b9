"""Reading an axis at fractional positions."""

import numpy as np

from voiceclone_cli.ops.shapes import gather
from voiceclone_cli.types import Array, Vjp


def interpolate(x: Array, positions: Array, axis: int) -> Vjp:
    """Linear interpolation. Positions beyond the ends read the ends."""
    last = x.shape[axis] - 1
    positions = np.clip(positions, 0, last)
    below = positions.astype(np.int64)
    fraction = (positions - below).astype(x.dtype).reshape(-1, *[1] * (x.ndim - axis % x.ndim - 1))
    low, pull_low = gather(x, below, axis)
    high, pull_high = gather(x, np.minimum(below + 1, last), axis)
    return (
        low * (1 - fraction) + high * fraction,
        lambda grad: pull_low(grad * (1 - fraction)) + pull_high(grad * fraction),
    )
