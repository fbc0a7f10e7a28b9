"""Elementwise work on large arrays: in blocks that stay in cache, spread over the threads."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import spans, spread

# 256 kB of float32. Smaller blocks fit the cache better, but threads then queue for the GIL.
BLOCK = 65536
SMALL = 3 * BLOCK  # up to here, cutting costs more than it saves
ONE_PASS_BLOCK = 4 * BLOCK  # work that reads each value once has no use for the cache

_size = attrgetter("size")


def elementwise(kernel: Callable[..., Any], *operands: Array) -> Array:
    """The array that `kernel(*operands, out=...)` fills, in the largest operand's memory order."""
    shape, largest = np.broadcast(*operands).shape, max(operands, key=_size)
    out = np.empty_like(largest, np.result_type(*operands), shape=shape)
    if out.size <= SMALL:
        kernel(*operands, out=out)
    else:
        size = ONE_PASS_BLOCK if isinstance(kernel, np.ufunc) else BLOCK
        over_blocks(lambda part, *parts: kernel(*parts, out=part), out, *operands, size=size)
    return out


def over_blocks(
    kernel: Callable[..., Any], lead: Array, *others: Array, size: int = BLOCK
) -> list[Any]:
    """Call `kernel` on matching blocks of arrays that broadcast to `lead`; return its results.

    The arrays are split along `outer_axis(lead)`.
    """
    if lead.size <= SMALL:
        return [kernel(lead, *others)]
    from_end = outer_axis(lead) - lead.ndim
    length = lead.shape[from_end]

    def block(array: Array, span: slice) -> Array:
        if array.ndim < -from_end or array.shape[from_end] != length:
            return array
        return array[(..., span) + (slice(None),) * (-from_end - 1)]

    return spread(
        lambda span: kernel(*(block(array, span) for array in (lead, *others))),
        spans(length, size * length // lead.size),
    )


def outer_axis(x: Array) -> int:
    """The axis with the largest stride, among those longer than 1."""
    return max(range(x.ndim), key=lambda axis: (x.shape[axis] > 1, abs(x.strides[axis])))


def sum_in_place(parts: Iterable[Array]) -> Array:
    """The sum of `parts`. It overwrites the first."""
    remaining = iter(parts)
    total = next(remaining)
    for part in remaining:
        total += part
        del part  # before the next is made
    return total


def sum_to(shape: tuple[int, ...], x: Array, factor: Array | None = None) -> Array:
    """Sum `x`, or `x * factor`, down to `shape`: the adjoint of broadcasting up from it."""
    if x.shape == shape:
        return x if factor is None else elementwise(np.multiply, x, factor)
    kept = (1,) * (x.ndim - len(shape)) + shape
    if kept == (*x.shape[:-1], 1) and x.strides[-1] == x.itemsize:  # BLAS sums rows faster
        weights = np.ones(x.shape[-1], x.dtype) if factor is None else factor
        if weights.shape[-1:] == x.shape[-1:]:
            return np.vecdot(x, weights).reshape(shape)
    axes = tuple(axis for axis, size in enumerate(kept) if size == 1)

    def partial_sum(part: Array, *factors: Array) -> Array:
        if factors and factors[0].shape == part.shape:  # with no array for the products
            every = list(range(part.ndim))
            return np.einsum(part, every, factors[0], every, [i for i in every if i not in axes])
        return (part * factors[0] if factors else part).sum(axes)

    operands = (x,) if factor is None else (x, factor)
    if x.size <= SMALL or outer_axis(x) not in axes:
        return partial_sum(*operands).reshape(shape)
    return np.sum(over_blocks(partial_sum, *operands, size=ONE_PASS_BLOCK), axis=0).reshape(shape)
