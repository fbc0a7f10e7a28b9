"""Allocating arrays for the tuned kernels, and giving memory back."""

import gc
import math
import sys
import threading
from ctypes import CDLL, addressof, c_char
from functools import cache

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
    """An aligned scratch array. Calls with one `name` in one thread share its memory.

    Reusing it avoids the page faults of allocating new temporaries for each block.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    buffer = getattr(_workspaces, name, None)
    if buffer is None or len(buffer) < size:
        setattr(_workspaces, name, buffer := aligned((size,), np.uint8))
    return np.ndarray(shape, dtype, buffer)


def allocate(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An aligned, empty array, whose allocation is rounded up to one of a few sizes.

    A network's outputs differ by a few rows of padding. Allocated at their exact sizes, they would
    fragment the heap, which would grow throughout a long stream.
    """
    size = math.prod(shape)
    grain = 1 << max(size.bit_length() - 4, 0)
    return aligned((-(-size // grain) * grain,), dtype)[:size].reshape(shape)


@cache
def keep_freed_memory() -> None:
    """Stop glibc from giving each temporary array back, only to fault its pages in again.

    Once it has freed a block of up to 32 MB, it keeps twice that much spare. So one is freed here.
    """
    np.empty(30 * 2**20, np.uint8)


def release_memory() -> None:
    """Return a dropped model's pages. glibc would keep them, and give the next one new ones."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(CDLL(None), "malloc_trim", None)):
        trim(0)
