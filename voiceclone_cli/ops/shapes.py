"""Ops that move, copy and pick values. Results keep their input's memory order."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, Literal

import numpy as np

from voiceclone_cli.base.types import Array, Pullback, Vjp
from voiceclone_cli.ops.compose import backward
from voiceclone_cli.parallel.blocks import sum_to

PadMode = Literal["constant", "edge", "reflect", "wrap"]


def reshape(x: Array, shape: Sequence[int]) -> Vjp:
    original = x.shape
    return x.reshape(shape), lambda grad: grad.reshape(original)


def transpose(x: Array, order: Sequence[int]) -> Vjp:
    return x.transpose(order), lambda grad: grad.transpose(sorted(order, key=order.__getitem__))


def regroup(x: Array, count: int, source: int, target: int) -> Vjp:
    """Cut axis `source` into `count` equal parts, and join them along axis `target`."""
    y = np.concatenate(np.split(x, count, source), target)
    return y, lambda grad: np.concatenate(np.split(grad, count, target), source)


def broadcast(x: Array, shape: Sequence[int]) -> Vjp:
    original = x.shape
    y = np.broadcast_to(x, np.broadcast_shapes(original, tuple(shape)))
    return y, lambda grad: sum_to(original, grad)


def tile(x: Array, repeats: Sequence[int]) -> Vjp:
    interleaved = [size for pair in zip(repeats, x.shape, strict=True) for size in pair]
    copies = tuple(range(0, len(interleaved), 2))
    return np.tile(x, repeats), lambda grad: grad.reshape(interleaved).sum(copies)


def crop(x: Array, window: tuple[slice | Array, ...]) -> Vjp:
    """`window` holds slices or masks."""
    shape = x.shape

    def pullback(grad: Array) -> Array:
        whole = np.zeros_like(grad, shape=shape)
        whole[window] = grad
        return whole

    return x[window], pullback


def concatenate(*parts: Array, axis: int) -> tuple[Array, *tuple[Pullback, ...]]:
    y = np.concatenate(parts, axis)
    axis %= y.ndim
    bounds = accumulate((part.shape[axis] for part in parts), initial=0)

    def pullback(span: slice) -> Pullback:
        return lambda grad: grad[along(axis, span)]

    return y, *(pullback(slice(*bound)) for bound in pairwise(bounds))


def gather(x: Array, indices: Array, *, axis: int = 0) -> Vjp:
    shape, picked = x.shape, along(axis % x.ndim, indices)

    def pullback(grad: Array) -> Array:
        whole = np.zeros(shape, grad.dtype)
        np.add.at(whole, picked, grad)
        return whole

    return x[picked], pullback


def interpolate(x: Array, positions: Array, axis: int) -> Vjp:
    """Linear interpolation. Positions beyond the ends read the ends."""
    last = x.shape[axis] - 1
    positions = np.clip(positions, 0, last)
    below = positions.astype(np.int64)
    fraction = (positions - below).astype(x.dtype).reshape(-1, *[1] * (x.ndim - axis % x.ndim - 1))
    low, pull_low = gather(x, below, axis=axis)
    high, pull_high = gather(x, np.minimum(below + 1, last), axis=axis)
    return (
        low * (1 - fraction) + high * fraction,
        lambda grad: pull_low(grad * (1 - fraction)) + pull_high(grad * fraction),
    )


def scatter(x: Array, indices: Array, updates: Array) -> tuple[Array, Pullback, Pullback]:
    """`x` with `updates` written at `indices`, whose last axis holds distinct coordinates."""
    places = tuple(np.moveaxis(indices, -1, 0))

    def overwritten(array: Array, values: Array | int) -> Array:
        array = array.copy()
        array[places] = values
        return array

    return overwritten(x, updates), lambda grad: overwritten(grad, 0), lambda grad: grad[places]


def pad(
    x: Array, widths: Sequence[tuple[int, int]], mode: PadMode = "constant", value: float = 0
) -> Vjp:
    """`widths` has a (before, after) pair for each axis; a negative width trims."""
    pullbacks = []
    for axis, (before, after) in enumerate(widths):
        if min(before, after) < 0:
            total = before + x.shape[axis] + after
            kept = slice(max(-before, 0), max(x.shape[axis] + min(after, 0), 0))
            x, pullback = crop(x, along(axis, kept))
            before, after = min(before, total), min(after, total)  # a trim may reach the padding
            pullbacks.append(pullback)
        if max(before, after) > 0:
            x, pullback = _pad_axis(x, axis, max(before, 0), max(after, 0), mode, value)
            pullbacks.append(pullback)
    return x, backward(*pullbacks)


def along(axis: int, index: slice | Array | int) -> Any:
    """An index that applies to one axis."""
    return (*(slice(None),) * axis, index)


def _pad_axis(x: Array, axis: int, before: int, after: int, mode: PadMode, value: float) -> Vjp:
    length = x.shape[axis]
    y = np.empty_like(x, shape=(*x.shape[:axis], before + length + after, *x.shape[axis + 1 :]))
    middle, head, tail = (
        along(axis, span)
        for span in (slice(before, before + length), slice(before), slice(before + length, None))
    )
    y[middle] = x

    if mode == "constant":
        y[head] = y[tail] = value
        return y, lambda grad: grad[middle]

    origins = np.pad(np.arange(length), (before, after), mode)
    of_head, of_tail = along(axis, origins[:before]), along(axis, origins[before + length :])
    y[head], y[tail] = x[of_head], x[of_tail]

    def pull_copies(grad: Array) -> Array:
        inner = grad[middle].copy("K")
        np.add.at(inner, of_head, grad[head])
        np.add.at(inner, of_tail, grad[tail])
        return inner

    return y, pull_copies
