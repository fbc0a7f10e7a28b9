"""Laying stretches of one long signal side by side.

With 16 channels, a tile is too small a matrix for BLAS. Several lanes make each row that much
wider, and a convolution on them is just one with that many times the dilation.
"""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.parallel.memory import allocate

_WIDE_ENOUGH = 512  # values in a row
_SHORTEST_LANE = 128  # in reaches, so that the overlaps stay under 2% of the work


@dataclass(frozen=True)
class Lanes:
    """Between [time, channels] and [shorter time, lanes, channels]."""

    length: int  # of each lane
    starts: list[int]
    seams: list[int]  # from 0 to the end: the times at which `join` changes lanes

    @classmethod
    def fitting(cls, x: Array, reach: int) -> "Lanes":
        """For work that keeps the shape, and looks at most `reach` rows to either side."""
        count = max(min(_WIDE_ENOUGH // x.shape[1], len(x) // (_SHORTEST_LANE * max(reach, 1))), 1)
        step = -(-(len(x) - 2 * reach) // count)
        length = step + 2 * reach
        # The outer lanes end where the signal does, so they get its padding.
        starts = [min(lane * step, len(x) - length) for lane in range(count)]
        return cls(length, starts, [0, *(start + reach for start in starts[1:]), len(x)])

    def split(self, x: Array) -> Vjp:
        shape = x.shape
        lanes = allocate((self.length, len(self.starts), shape[1]), x.dtype)
        for lane, start in enumerate(self.starts):
            lanes[:, lane] = x[start : start + self.length]

        def pullback(grad: Array) -> Array:
            d_x = np.zeros(shape, grad.dtype)
            for lane, start in enumerate(self.starts):
                d_x[start : start + self.length] += grad[:, lane]
            return d_x

        return lanes, pullback

    def join(self, lanes: Array) -> Vjp:
        shape = lanes.shape
        places = []
        for lane, start in enumerate(self.starts):
            first, end = self.seams[lane : lane + 2]
            places.append((np.s_[first:end], np.s_[first - start : end - start, lane]))
        x = allocate((self.seams[-1], shape[2]), lanes.dtype)
        for in_signal, in_lane in places:
            x[in_signal] = lanes[in_lane]

        def pullback(grad: Array) -> Array:
            d_lanes = np.zeros(shape, grad.dtype)
            for in_signal, in_lane in places:
                d_lanes[in_lane] = grad[in_signal]
            return d_lanes

        return x, pullback
