"""Spreading work over Python threads, with BLAS held to one.

NumPy's elementwise ops use one core and BLAS threads small products poorly, but both release
the GIL. So kernels cut their work into pieces and hand them to `spread`.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import numpy  # noqa: F401  (BLAS must be loaded before threadpoolctl can find it)
from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count(requested: int | None = None) -> int:
    """`requested`, or for None and 0, every core that the process may use."""
    if requested:
        return requested
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def current_threads() -> int:
    return _threads.get() or 1


@contextmanager
def using_threads(requested: int | None) -> Iterator[None]:
    """Let the ops in this block use that many threads. An enclosing block's count prevails."""
    if _threads.get() is not None:
        yield
        return
    token = _threads.set(thread_count(requested))
    try:
        with _blas().limit(limits=1, user_api="blas"):
            yield
    finally:
        _threads.reset(token)


def spread(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """`work` on every piece, with the results in order. Ops inside `work` use one thread."""
    count = min(current_threads(), len(pieces))
    if count <= 1:
        return [work(piece) for piece in pieces]

    queue = iter(range(len(pieces)))
    results: dict[int, Result] = {}

    def drain() -> None:
        token = _threads.set(1)
        try:
            for index in queue:
                results[index] = work(pieces[index])
        finally:
            _threads.reset(token)
            for _ in queue:  # after an error or Ctrl-C, leave the other threads nothing to do
                pass

    helpers = [_pool(current_threads() - 1).submit(drain) for _ in range(count - 1)]
    try:
        drain()
    except BaseException:
        wait(helpers)
        raise
    for helper in helpers:
        helper.result()
    return [results[index] for index in range(len(pieces))]


def spans(length: int, most: int) -> list[slice]:
    """Even slices of at most `most` items; if several, as many as keep every thread busy."""
    count = -(-length // max(most, 1))
    if count > 1:
        count = min(length, count + -count % current_threads())
    return [slice(length * i // count, length * (i + 1) // count) for i in range(count)]


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix="voiceclone")


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()
