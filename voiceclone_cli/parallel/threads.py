"""Spreading work over Python threads, with BLAS held to one.

NumPy's elementwise ops use one core and BLAS threads small products poorly, but both release
the GIL. So kernels cut their work into pieces and hand them to `spread`.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from threading import Lock
from typing import Any, TypeVar

import numpy  # noqa: F401  (BLAS must be loaded before threadpoolctl can find it)
from threadpoolctl import ThreadpoolController

from voiceclone_cli.parallel.memory import keep_freed_memory

Piece = TypeVar("Piece")
Result = TypeVar("Result")
Other = TypeVar("Other")


class _Workers:
    """A thread pool, and a count of its idle threads."""

    def __init__(self, size: int) -> None:
        self.pool = _pool(size)  # size - 1 helpers, and one to replace a waiting caller
        self._idle, self._lock = size - 1, Lock()

    def reserve(self, wanted: int) -> int:
        with self._lock:
            reserved = max(min(wanted, self._idle), 0)
            self._idle -= reserved
        return reserved

    def release(self, count: int = 1) -> None:
        with self._lock:
            self._idle += count


# The workers, and how many threads work is cut for.
_current: ContextVar[tuple[_Workers | None, int]] = ContextVar("threads", default=(None, 1))


def thread_count(requested: int | None = None) -> int:
    """`requested`, or for None and 0, every core that the process may use."""
    if requested:
        return requested
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def current_threads() -> int:
    return _current.get()[1]


@contextmanager
def using_threads(requested: int | None) -> Iterator[None]:
    """Let the ops in this block use that many threads. If nested, the outer count holds."""
    if _current.get()[0] is not None:
        yield
        return
    keep_freed_memory()
    count = thread_count(requested)
    token = _current.set((_Workers(count), count))
    try:
        with _blas().limit(limits=1, user_api="blas"):
            yield
    finally:
        _current.reset(token)


def spread(work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """`work` on every piece, with the results in order.

    Ops inside `work` split their work as if there were one thread, so results never depend on
    timing. Idle threads can still take pieces from those nested calls.
    """
    if len(pieces) == 1:
        return [work(pieces[0])]
    workers, _ = _current.get()
    if workers is None or not (reserved := workers.reserve(len(pieces) - 1)):
        return [work(piece) for piece in pieces]

    queue = iter(range(len(pieces)))
    results: dict[int, Result] = {}

    def drain() -> None:
        token = _current.set((workers, 1))
        try:
            for index in queue:
                results[index] = work(pieces[index])
        finally:
            _current.reset(token)
            workers.release()
            for _ in queue:  # after an error or Ctrl-C, leave the other threads nothing to do
                pass

    helpers = [workers.pool.submit(copy_context().run, drain) for _ in range(reserved)]
    try:
        drain()
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        errors = [helper.exception() for helper in started]  # waits for each
        workers.release(reserved - len(started) - 1)  # the caller itself is at work again
    for error in filter(None, errors):
        raise error
    return [results[index] for index in range(len(pieces))]


def together(first: Callable[[], Result], second: Callable[[], Other]) -> tuple[Result, Other]:
    """Two different jobs, each on its own thread if one is idle."""
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = spread(lambda job: job(), jobs)
    return one, other


def spans(length: int, most: int) -> list[slice]:
    """Even slices of at most `most` items: one slice, or a multiple of the thread count."""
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
