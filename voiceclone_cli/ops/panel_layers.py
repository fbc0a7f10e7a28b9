"""Dense layers with their weights in panels. They give what those in `linear` do."""

from collections.abc import Callable

import numpy as np

from voiceclone_cli.ops.blocks import sum_in_place
from voiceclone_cli.ops.gelu import gelu_in_place
from voiceclone_cli.ops.linear import FeedForward, Linear
from voiceclone_cli.ops.memory import aligned
from voiceclone_cli.ops.panels import (
    MOST_INPUTS,
    PANEL,
    Panels,
    as_columns,
    as_rows,
    blas_favours_panels,
)
from voiceclone_cli.ops.threads import current_threads, spans, spread
from voiceclone_cli.ops.types import Array, Op, Unary

_FEWEST_WEIGHTS = 65536  # below this, turning rows into columns costs what the panels save
_WORTH_A_THREAD = 8_000_000  # multiplications


def for_few_rows(layer: Linear | FeedForward) -> Op:
    """The layer in panels, if that is faster here."""
    if isinstance(layer, Linear):
        return PanelLinear(layer) if _gains(layer) else layer
    return PanelFeedForward(layer) if _gains(layer.expand) and _gains(layer.contract) else layer


class PanelLinear:
    def __init__(self, layer: Linear) -> None:
        self._weight, self._bias = Panels(layer.weight), layer.bias

    def __call__(self, x: Array) -> Unary:
        y = _product(x, self._weight)
        if self._bias is not None:
            y += self._bias
        return y, lambda grad: _product(grad, self._weight.transposed)


class PanelFeedForward:
    """The hidden units stay in columns from one product to the next."""

    def __init__(self, layer: FeedForward) -> None:
        self._expand, self._hidden_bias = Panels(layer.expand.weight), layer.expand.bias
        self._contract, self._bias = Panels(layer.contract.weight), layer.contract.bias

    def __call__(self, x: Array) -> Unary:
        shares = _shares(self._expand.outputs, 2 * x.size)
        slopes: dict[int, Array] = {}

        def forward(columns: Array, units: slice) -> Array:
            hidden = self._expand.apply(columns, outputs=units)
            if self._hidden_bias is not None:
                hidden += self._hidden_bias[units, None]
            slopes[units.start] = aligned(hidden.shape, hidden.dtype)
            gelu_in_place(hidden, slopes[units.start])
            return self._contract.apply(hidden, inputs=units)

        def pullback(grad: Array) -> Array:
            contract, expand = self._contract.transposed, self._expand.transposed

            def backward(columns: Array, units: slice) -> Array:
                hidden = contract.apply(columns, outputs=units)
                hidden *= slopes[units.start]
                return expand.apply(hidden, inputs=units)

            return _summed(backward, grad, shares)

        y = _summed(forward, x, shares)
        if self._bias is not None:
            y += self._bias
        return y, pullback


def _gains(layer: Linear) -> bool:
    weight = layer.weight
    fits = weight.dtype == np.float32 and not any(size % PANEL for size in weight.shape)
    return fits and weight.size >= _FEWEST_WEIGHTS and blas_favours_panels()


def _product(x: Array, weight: Panels) -> Array:
    shares = _shares(weight.inputs, x.size // weight.inputs * weight.outputs)
    return _summed(lambda columns, part: weight.apply(columns[:, part], inputs=part), x, shares)


def _summed(term: Callable[[Array, slice], Array], x: Array, shares: list[slice]) -> Array:
    """The sum of `term` over the shares. It takes and gives columns; `x` and the sum are rows."""
    rows = x.reshape(-1, x.shape[-1])
    columns = as_columns(rows)
    total = sum_in_place(spread(lambda share: term(columns, share), shares))
    return as_rows(total, len(rows)).reshape(*x.shape[:-1], -1)


def _shares(length: int, multiplications_each: int) -> list[slice]:
    """Whole panels: few enough for a small product, and for each thread if that repays it."""
    threads = min(current_threads(), max(length * multiplications_each // _WORTH_A_THREAD, 1))
    count = length // PANEL
    most = min(MOST_INPUTS // PANEL, -(-count // threads))
    return [slice(span.start * PANEL, span.stop * PANEL) for span in spans(count, most)]
