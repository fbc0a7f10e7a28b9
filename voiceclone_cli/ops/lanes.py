"""Laying stretches of one long signal side by side.

With 16 channels, a tile is too small a matrix for BLAS. Several lanes make each row that much
wider, and a convolution on them is just one with that many times the dilation.
"""

from collections.abc import Callable

import numpy as np

from voiceclone_cli.ops.types import Array

_WIDE_ENOUGH = 256  # values in a row
_SHORTEST_LANE = 64  # in reaches, so that the overlaps stay a few percent of the work


def in_lanes(work: Callable[[Array], Array], x: Array, reach: int) -> Array:
    """`work` on [time, channels], given to it as [shorter time, lanes, channels].

    It must keep the shape, and look at most `reach` rows to either side.
    """
    count = min(_WIDE_ENOUGH // x.shape[1], len(x) // (_SHORTEST_LANE * max(reach, 1)))
    if count <= 1:
        return work(x[:, None])[:, 0]
    length = -(-(len(x) - 2 * reach) // count) + 2 * reach
    # The outer lanes end where the signal does, so they get its padding.
    starts = np.minimum(np.arange(count) * (length - 2 * reach), len(x) - length)
    done = work(x.take(np.arange(length)[:, None] + starts, axis=0))

    lanes = np.repeat(np.arange(count), np.diff([0, *(starts[1:] + reach), len(x)]))
    return done.reshape(length * count, -1).take(
        (np.arange(len(x)) - starts[lanes]) * count + lanes, axis=0
    )
