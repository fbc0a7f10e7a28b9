"""Instance norm, a snake and a convolution in one pass over the signal, and two on the way back.

A block of rows goes through all three while it is in cache, and the moments that the next instance
norm needs are taken on the way out.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.types import Array
from voiceclone_cli.ops.conv.blocks import copy_into, fill_window
from voiceclone_cli.ops.conv.winograd import WinogradKernel
from voiceclone_cli.parallel.blocks import BLOCK, ONE_PASS_BLOCK
from voiceclone_cli.parallel.memory import allocate, workspace
from voiceclone_cli.parallel.threads import current_threads, spans, spread

_EPSILON = 1e-5
_BLOCK_TILES = 192  # with fewer, BLAS spends its time repacking the weights


@dataclass(frozen=True)
class Measured:
    """A signal [time, channels], with each channel's moments over time."""

    values: Array
    mean: Array
    variance: Array

    @classmethod
    def of_sums(cls, values: Array, sums: Array) -> "Measured":
        mean, power = sums / len(values)
        return cls(values, mean, np.maximum(power - mean**2, 0))


def measured(x: Array) -> Measured:
    blocks = spans(len(x), ONE_PASS_BLOCK // x.shape[1])
    sums = spread(lambda span: _sums(x[span], x[span]), blocks)
    return Measured.of_sums(x, np.array(sums, np.float64).sum(axis=0))


class SnakeConv:
    """conv(snake(scale * instance_norm(x) + shift)), of the same length as x and with no bias.

    snake(x) = x + sin(alpha x)^2 / alpha. `weight` is [channels, channels, kernel].
    """

    def __init__(self, weight: Array, alpha: Array, dilation: int) -> None:
        # With u = alpha x, the snake is (u + sin(u)^2) / alpha. The norm takes on the first alpha
        # and the weights the second.
        self._alpha = alpha
        taps = np.multiply(weight.T, 1 / alpha[:, None], order="C")
        self._kernel = WinogradKernel.of(taps, dilation)

    def __call__(
        self,
        x: Measured,
        scale: Array,
        shift: Array,
        residual: Array | None = None,
        out: Array | None = None,
    ) -> tuple[Measured, Callable[[Array, int], tuple[Array, Array, Array]]]:
        """The pullback is to x, and to the scale and the shift in each of so many spans of time.

        It keeps only x, and finds u again. `out` may be `residual`, but not x.
        """
        values, deviation = x.values, np.sqrt(x.variance + _EPSILON)
        gain = self._alpha * scale / deviation
        offset = self._alpha * shift - gain * x.mean
        to_u = _Affine(gain, offset, values.dtype)
        y = allocate(values.shape, values.dtype) if out is None else out

        def snake(rows: Array, out: Array) -> None:
            for strip, sine in _strips(rows):
                u = to_u(rows[strip], out[strip])
                u += np.square(np.sin(u, sine), sine)

        def finish(span: slice, rows: Array) -> Array:
            if residual is None:
                y[span] = rows
            else:
                np.add(rows, residual[span], y[span])
            return _sums(y[span], y[span])

        def pullback(grad: Array, count: int) -> tuple[Array, Array, Array]:
            to_2u = _Affine(2 * gain, 2 * offset, values.dtype)
            d_x = allocate(values.shape, grad.dtype)

            def through_snake(span: slice, rows: Array) -> Array:
                for strip, slope in _strips(rows):
                    np.sin(to_2u(values[span][strip], slope), slope)
                    slope += 1
                    np.multiply(rows[strip], slope, d_x[span][strip])
                return _sums(d_x[span], values[span])

            sums = _convolve(self._kernel.adjoint(), grad, copy_into, through_snake)
            total, along_x = sums[0], (sums[1] - x.mean * sums[0]) / deviation
            edges = len(values) * np.arange(count + 1) // count
            parts = [slice(start, stop) for start, stop in pairwise(edges)]
            by_span = np.array(spread(lambda span: _sums(d_x[span], values[span]), parts))
            d_shift = self._alpha * by_span[:, 0]
            d_scale = (self._alpha * by_span[:, 1] - x.mean * d_shift) / deviation
            # The norm takes out of the gradient its mean, and its part along the signal.
            slope = -gain * along_x / (len(values) * deviation)
            direct = _Affine(gain, -gain * total / len(values) - slope * x.mean, values.dtype)
            by_moments = _Affine(slope, None, values.dtype)

            def through_norm(span: slice) -> None:
                rows = d_x[span]
                for strip, scratch in _strips(rows):
                    direct(rows[strip], rows[strip])
                    rows[strip] += by_moments(values[span][strip], scratch)

            spread(through_norm, spans(len(d_x), ONE_PASS_BLOCK // d_x.shape[1]))
            return d_x, d_scale, d_shift

        return Measured.of_sums(y, _convolve(self._kernel, values, snake, finish)), pullback


class _Affine:
    """gain * rows + offset, tiled, since broadcasting goes one short row at a time."""

    def __init__(self, gain: Array, offset: Array | None, dtype: DTypeLike) -> None:
        rows = BLOCK // len(gain), 1
        self._gain = np.tile(gain.astype(dtype), rows)
        self._offset = None if offset is None else np.tile(offset.astype(dtype), rows)

    def __call__(self, rows: Array, out: Array) -> Array:
        np.multiply(rows, self._gain[: len(rows)], out)
        return out if self._offset is None else np.add(out, self._offset[: len(rows)], out)


def _strips(rows: Array) -> Iterator[tuple[slice, Array]]:
    """Spans that stay in the nearest cache, each with scratch space of its shape."""
    size = BLOCK // rows.shape[1]
    scratch = workspace("snake", (size, rows.shape[1]), rows.dtype)
    for start in range(0, len(rows), size):
        yield slice(start, start + size), scratch[: len(rows) - start]


def _convolve(
    kernel: WinogradKernel,
    x: Array,
    before: Callable[[Array, Array], None],
    after: Callable[[slice, Array], Array],
) -> Array:
    """`before` fills each block's input, and `after` stores its output. Its results are summed."""
    multiple, length = kernel.row_multiple, len(x)
    groups = -(-length // multiple)

    def run(span: slice) -> Array:
        start, stop = span.start * multiple, span.stop * multiple
        rows, out, convolve = kernel.buffered(stop - start, x.dtype, None)
        fill_window(rows, start - kernel.reach // 2, before, x)
        convolve()
        return after(slice(start, min(stop, length)), out[: length - start])

    most = min(_BLOCK_TILES // kernel.dilation, -(-groups // current_threads()))
    return np.array(spread(run, spans(groups, most)), np.float64).sum(axis=0)


def _sums(x: Array, other: Array) -> Array:
    """For each channel, the sum of x and of its products with `other`."""
    return np.array([np.ones(len(x), x.dtype) @ x, np.einsum("tc,tc->c", x, other)])
