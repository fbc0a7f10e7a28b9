"""Joining differentiable pieces."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from voiceclone_cli.base.types import Array, Op, Pullback, Vjp

grad_enabled = ContextVar("grad_enabled", default=True)


@contextmanager
def no_grad() -> Iterator[None]:
    """For a forward pass alone: ops in this block need keep nothing for their pullbacks."""
    token = grad_enabled.set(False)
    try:
        yield
    finally:
        grad_enabled.reset(token)


def sequential(x: Array, ops: Iterable[Op]) -> Vjp:
    """Apply the ops in order."""
    pullbacks = []
    for op in ops:
        x, pullback = op(x)
        pullback = pullback if grad_enabled.get() else not_recorded
        pullbacks.append(pullback)
    return x, backward(*pullbacks)


def backward(*pullbacks: Pullback) -> Pullback:
    """The pullback of a sequence of ops, from theirs in forward order."""

    def pullback(grad: Array) -> Array:
        for pull in reversed(pullbacks):
            grad = pull(grad)
        return grad

    return pullback


def identity(grad: Array) -> Array:
    return grad


def not_recorded(grad: Array) -> Array:
    raise RuntimeError("This forward pass ran under no_grad().")
