"""Instance norm, a snake and a convolution in one pass over the signal, forward only.

A block of rows goes through all three while it is in cache, and the moments that the next instance
norm needs are taken on the way out.
"""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.ops.conv.blocks import fill_window
from voiceclone_cli.ops.conv.winograd import WinogradKernel
from voiceclone_cli.parallel.blocks import BLOCK, ONE_PASS_BLOCK
from voiceclone_cli.parallel.memory import allocate, workspace
from voiceclone_cli.parallel.threads import current_threads, spans, spread
from voiceclone_cli.types import Array

_EPSILON = 1e-5
_BLOCK_TILES = 192  # with fewer, BLAS spends its time repacking the weights


@dataclass(frozen=True)
class Measured:
    """A signal [time, channels], with each channel's moments over time."""

    values: Array
    mean: Array
    variance: Array

    @classmethod
    def of_sums(cls, values: Array, sums: list[Array]) -> "Measured":
        mean, power = np.array(sums, np.float64).sum(axis=0) / len(values)
        return cls(values, mean, np.maximum(power - mean**2, 0))


def measured(x: Array) -> Measured:
    blocks = spans(len(x), ONE_PASS_BLOCK // x.shape[1])
    return Measured.of_sums(x, spread(lambda span: _sums(x[span]), blocks))


class SnakeConv:
    """conv(snake(scale * instance_norm(x) + shift)), of the same length as x and with no bias.

    snake(x) = x + sin(alpha x)^2 / alpha. `weight` is [outputs, inputs, kernel].
    """

    def __init__(self, weight: Array, alpha: Array, dilation: int) -> None:
        # With u = alpha x, the snake is (u + sin(u)^2) / alpha. The norm takes on the first alpha
        # and the weights the second.
        self._alpha = alpha
        taps = np.multiply(weight.T, 1 / alpha[:, None], order="C")
        self._kernel = WinogradKernel.of(taps, dilation)

    def __call__(
        self, x: Measured, scale: Array, shift: Array, residual: Array | None = None
    ) -> Measured:
        kernel, (length, channels), dtype = self._kernel, x.values.shape, x.values.dtype
        gain = scale / np.sqrt(x.variance + _EPSILON)
        # Broadcasting would work through a strip one short row at a time.
        strip = BLOCK // channels
        gain, offset = (
            np.tile((self._alpha * factor).astype(dtype), (strip, 1))
            for factor in (gain, shift - gain * x.mean)
        )

        def snake(rows: Array, out: Array) -> None:
            scratch = workspace("snake", gain.shape, dtype)
            for start in range(0, len(rows), strip):
                u = out[start : start + strip]
                count = len(u)
                sine = scratch[:count]
                np.multiply(rows[start : start + strip], gain[:count], u)
                np.add(u, offset[:count], u)
                np.sin(u, sine)
                np.square(sine, sine)
                np.add(u, sine, u)

        multiple = kernel.row_multiple
        groups = -(-length // multiple)
        y = allocate((groups * multiple, kernel.outputs), dtype)

        def run(span: slice) -> Array:
            start, stop = span.start * multiple, span.stop * multiple
            rows = workspace("mixed", (stop - start + kernel.reach, channels), dtype)
            fill_window(rows, start - kernel.reach // 2, snake, x.values)
            kernel.run(rows, y[start:stop], None)
            out = y[start : min(stop, length)]
            if residual is not None:
                out += residual[start:stop]
            return _sums(out)

        most = min(_BLOCK_TILES // kernel.dilation, -(-groups // current_threads()))
        sums = spread(run, spans(groups, most))
        return Measured.of_sums(y[:length], sums)


def _sums(x: Array) -> Array:
    """Each channel's sum, and its sum of squares."""
    return np.array([np.ones(len(x), x.dtype) @ x, np.einsum("tc,tc->c", x, x)])
