"""Joining differentiable pieces."""

from collections.abc import Callable, Iterable, Sequence

from voiceclone_cli.ops.types import Array, Op, Pullback, Unary


def chain(x: Array, ops: Iterable[Op]) -> Unary:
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


def one_per_input(joint: Callable[[Array], Sequence[Array]], count: int) -> list[Pullback]:
    """Split a pullback that finds all its inputs' gradients together, yet run it only once."""
    asked_for: Array | None = None
    waiting: dict[int, Array] = {}

    def part(index: int) -> Pullback:
        def pullback(grad: Array) -> Array:
            nonlocal asked_for, waiting
            if grad is not asked_for or index not in waiting:
                asked_for, waiting = grad, dict(enumerate(joint(grad)))
            return waiting.pop(index)

        return pullback

    return [part(index) for index in range(count)]
