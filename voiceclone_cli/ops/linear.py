"""Matrix products."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from voiceclone_cli.base.types import Array, BinaryVjp, Pullback, Vjp
from voiceclone_cli.ops.compose import grad_enabled, not_recorded
from voiceclone_cli.ops.gelu import gelu_in_place
from voiceclone_cli.parallel.blocks import sum_in_place, sum_to
from voiceclone_cli.parallel.threads import current_threads, spans, spread

_WAKE_COST = 2_500_000  # multiplications that one thread gets done while another wakes
_VECTOR = 16  # BLAS is fastest on whole vectors


def product(x: Array, matrix: Array) -> Array:
    """[..., n] @ [n, m] as one BLAS call a thread."""
    rows = x.reshape(-1, x.shape[-1])
    out = np.empty((len(rows), matrix.shape[1]), np.result_type(x, matrix))
    # Every thread repacks the operand that it does not get a share of, so share the larger one.
    if len(rows) > matrix.shape[1]:
        shares = _shares(len(rows), len(rows) * matrix.size)
        spread(lambda span: np.matmul(rows[span], matrix, out=out[span]), shares)
    else:
        shares = _shares(matrix.shape[1], len(rows) * matrix.size)
        spread(lambda span: np.matmul(rows, matrix[:, span], out=out[:, span]), shares)
    return out.reshape(*x.shape[:-1], matrix.shape[1])


def stacked_product(a: Array, b: Array, out: Array) -> None:
    """Threads that have nothing else to do take shares of the stack. `a` may be one matrix."""
    if (threads := current_threads()) == 1:
        np.matmul(a, b, out=out)
        return
    spread(
        lambda span: np.matmul(a[span] if a.ndim == 3 else a, b[span], out=out[span]),
        spans(len(out), -(-len(out) // threads)),
    )


def matmul(a: Array, b: Array) -> BinaryVjp:
    """NumPy's rules: leading axes broadcast, and a vector is a row on the left, a column right."""
    y = product(a, b) if b.ndim == 2 and a.size else a @ b
    left, right = np.atleast_2d(a), b[:, None] if b.ndim == 1 else b
    shape_a, shape_b, shape_left, shape_right = a.shape, b.shape, left.shape, right.shape
    stacked = (*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2], -1)

    def pull_a(grad: Array) -> Array:
        multiply = product if right.ndim == 2 else np.matmul
        return sum_to(shape_left, multiply(grad.reshape(stacked), right.mT)).reshape(shape_a)

    def pull_b(grad: Array) -> Array:
        return sum_to(shape_right, left.mT @ grad.reshape(stacked)).reshape(shape_b)

    return y, pull_a, pull_b


@dataclass(frozen=True)
class Linear:
    """A dense layer on the last axis; on time-major data, a 1x1 convolution."""

    weight: Array  # [inputs, outputs]
    bias: Array | None = None

    def __call__(self, x: Array) -> Vjp:
        y = product(x, self.weight)
        if self.bias is not None:
            y += self.bias
        return y, lambda grad: product(grad, self.weight.T)


@dataclass(frozen=True)
class FeedForward:
    """Linear, GELU, linear. Each thread takes a share of the hidden units through all three."""

    expand: Linear
    contract: Linear

    def __call__(self, x: Array) -> Vjp:
        def through(units: slice) -> Vjp:
            bias = None if self.expand.bias is None else self.expand.bias[units]
            hidden, pull_expand = Linear(self.expand.weight[:, units], bias)(x)
            gelu_in_place(hidden, slope := np.empty_like(hidden) if grad_enabled.get() else None)
            y, pull_contract = Linear(self.contract.weight[units])(hidden)

            def pullback(grad: Array) -> Array:
                d_hidden = pull_contract(grad)
                d_hidden *= slope
                return pull_expand(d_hidden)

            return y, not_recorded if slope is None else pullback

        width = len(self.contract.weight)
        parts = spread(through, _shares(width, 2 * x.size * width))
        y = sum_in_place(part for part, _ in parts)
        pullbacks: list[Pullback] = [pullback for _, pullback in parts]
        if self.contract.bias is not None:
            y += self.contract.bias
        return y, lambda grad: sum_in_place(spread(lambda pull: pull(grad), pullbacks))


def _shares(length: int, multiplications: int) -> list[slice]:
    """One for each thread. The caller's is larger, as it works on while the others wake."""
    count = min(current_threads(), multiplications // _WAKE_COST, length // _VECTOR)
    if count <= 1:
        return [slice(None)]
    share = length * (1 - _WAKE_COST / multiplications) / count
    cuts = [_VECTOR * round((length - i * share) / _VECTOR) for i in range(count - 1, 0, -1)]
    return [slice(*bounds) for bounds in pairwise([0, *cuts, length]) if bounds[0] < bounds[1]]
