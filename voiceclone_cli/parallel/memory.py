"""Allocating arrays for the tuned kernels."""

import math
import threading
from ctypes import addressof, c_char

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.types import Array

_CACHE_LINE = 64  # bytes
_workspaces = threading.local()


def aligned(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """`np.empty`, starting at a cache line. Otherwise every AVX-512 load straddles two."""
    buffer = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    address = addressof(c_char.from_buffer(buffer.data))  # `buffer.ctypes` is several times slower
    return np.ndarray(shape, dtype, buffer, -address % _CACHE_LINE)


def workspace(name: str, shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Aligned memory that this thread's other users of `name` may overwrite.

    A block's temporaries, if freed, can go back to the system and be paged in anew for each block.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = getattr(_workspaces, name, None)
    if buffer is None or len(buffer) < size:
        setattr(_workspaces, name, buffer := aligned((size,), np.uint8))
    return np.ndarray(shape, dtype, buffer)


def allocate(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Aligned, and rounded up to one of a few sizes.

    A network's outputs differ by a few rows of padding. At their exact sizes, none would fit the
    hole that the last one left, and the heap would creep up through a long stream.
    """
    size = math.prod(shape)
    grain = 1 << max(size.bit_length() - 4, 0)
    return aligned((-(-size // grain) * grain,), dtype)[:size].reshape(shape)
