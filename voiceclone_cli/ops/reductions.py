"""Sums and averages."""

import numpy as np

from voiceclone_cli.base.types import Array, Vjp

Axes = tuple[int, ...] | None


def total(x: Array, axes: Axes = None, keepdims: bool = False) -> Vjp:
    y = x.sum(axes, dtype=x.dtype, keepdims=True)
    shape, kept = x.shape, y.shape
    y = y if keepdims else y.squeeze(axes)
    return y, lambda grad: np.broadcast_to(grad.reshape(kept), shape)


def mean(x: Array, axes: Axes = None, keepdims: bool = False) -> Vjp:
    y, pullback = total(x, axes, keepdims)
    count = x.size // max(y.size, 1)
    return (y / count).astype(x.dtype, copy=False), lambda grad: pullback(grad / count)


def running_sum(x: Array, axis: int) -> Vjp:
    return x.cumsum(axis, x.dtype), lambda grad: np.flip(np.flip(grad, axis).cumsum(axis), axis)


def average_pool(x: Array, axis: int, size: int, stride: int, ceil: bool = False) -> Vjp:
    """With `ceil`, a short last window is kept, and averaged over its real length."""
    length = x.shape[axis]
    last_start = min(length - size + stride - 1, length - 1) if ceil else length - size
    starts = np.arange(0, max(last_start, 0) + 1, stride)
    offsets = np.arange(length)[:, None] - starts
    windows = ((offsets >= 0) & (offsets < size)).astype(x.dtype)  # [length, outputs]
    windows /= windows.sum(0)

    def along_axis(array: Array, matrix: Array) -> Array:
        return (matrix @ array.swapaxes(axis, -2)).swapaxes(axis, -2)

    return along_axis(x, windows.T), lambda grad: along_axis(grad, windows)
