"""Joining differentiable pieces."""

from collections.abc import Iterable

from voiceclone_cli.types import Array, Op, Pullback, Vjp


def sequential(x: Array, ops: Iterable[Op]) -> Vjp:
    """Apply the ops in order."""
    pullbacks = []
    for op in ops:
        x, pullback = op(x)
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
