"""Dense layers with their weights in panels. They give what those in `linear` do."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from voiceclone_cli.base.types import Array, Op, Vjp
from voiceclone_cli.ops.fused.panels import (
    MOST_INPUTS,
    PANEL,
    Panels,
    as_columns,
    as_rows,
    blas_favours_panels,
    column_groups,
)
from voiceclone_cli.ops.gelu import gelu_in_place
from voiceclone_cli.ops.linear import FeedForward, Linear
from voiceclone_cli.parallel.blocks import sum_in_place
from voiceclone_cli.parallel.memory import workspace
from voiceclone_cli.parallel.threads import current_threads, spread

_FEWEST_WEIGHTS = 65536  # below this, turning rows into columns costs what the panels save
_WORTH_A_THREAD = 8_000_000  # multiplications


def in_panels(layer: object) -> Op | None:
    """A swap for `optimized`: dense layers go into panels, if that is faster here."""
    match layer:
        case Linear() if _gains(layer) and max(layer.weight.shape) <= MOST_INPUTS:
            return PanelLinear(layer)
        case FeedForward(expand, contract):
            return PanelFeedForward(layer) if _gains(expand) and _gains(contract) else layer
    return None


class PanelLinear:
    def __init__(self, layer: Linear) -> None:
        self._weight = Panels(layer.weight, layer.bias)

    def __call__(self, x: Array) -> Vjp:
        return _product(x, self._weight), lambda grad: _product(grad, self._weight.transposed)


class PanelFeedForward:
    """The hidden units stay in columns from one product to the next."""

    def __init__(self, layer: FeedForward) -> None:
        self._expand = Panels(layer.expand.weight, layer.expand.bias)
        self._contract, self._bias = Panels(layer.contract.weight), layer.contract.bias

    def __call__(self, x: Array) -> Vjp:
        shares = _shares(self._expand.outputs, 2 * x.size, current_threads())
        groups, width = column_groups(x.size // x.shape[-1])
        # Memory that a helper thread allocated would go back to the system after every pass.
        slopes = [np.empty((groups, units.stop - units.start, width), x.dtype) for units in shares]

        def activate(hidden: Array, share: int) -> None:
            gelu_in_place(hidden, slopes[share])

        def apply_slope(hidden: Array, share: int) -> None:
            hidden *= slopes[share]

        def pullback(grad: Array) -> Array:
            return _through(
                grad, self._contract.transposed, apply_slope, self._expand.transposed, shares
            )

        y = _through(x, self._expand, activate, self._contract, shares)
        if self._bias is not None:
            y += self._bias
        return y, pullback


def _gains(layer: Linear) -> bool:
    weight = layer.weight
    fits = weight.dtype == np.float32 and not any(size % PANEL for size in weight.shape)
    return fits and weight.size >= _FEWEST_WEIGHTS and blas_favours_panels()


def _product(x: Array, weight: Panels) -> Array:
    columns = as_columns(x.reshape(-1, weight.inputs))
    y = workspace("outputs", (len(columns), weight.outputs, columns.shape[2]), x.dtype)
    shares = _shares(weight.outputs, x.size, current_threads())
    spread(lambda share: weight.some_outputs(columns, share, y[:, share]), shares)
    return as_rows(y, x.shape[:-1])


def _through(
    x: Array,
    first: Panels,
    between: Callable[[Array, int], None],
    second: Panels,
    shares: Sequence[slice],
) -> Array:
    """Each share of the hidden units goes through both products, and is changed in between."""
    columns = as_columns(x.reshape(-1, first.inputs))
    groups, _, width = columns.shape
    terms = workspace("outputs", (len(shares), groups, second.outputs, width), x.dtype)

    def run(share: int) -> None:
        units = shares[share]
        hidden = workspace("hidden", (groups, units.stop - units.start, width), x.dtype)
        first.some_outputs(columns, units, hidden)
        between(hidden, share)
        second.from_inputs(hidden, units, terms[share])

    spread(run, range(len(shares)))
    return as_rows(sum_in_place(terms), x.shape[:-1])


@lru_cache(maxsize=1024)
def _shares(length: int, multiplications_each: int, threads: int) -> Sequence[slice]:
    """Whole panels: few enough for a small product, and for each thread if that repays it."""
    threads = min(threads, max(length * multiplications_each // _WORTH_A_THREAD, 1))
    count = threads * -(-length // (MOST_INPUTS * threads))
    cuts = sorted({length // PANEL * i // count * PANEL for i in range(count + 1)})
    return [slice(*bounds) for bounds in pairwise(cuts)]
