"""An optimiser for few, costly steps: Adam, with a natural-gradient correction.

A step's gradient comes as one row for each short span of the audio. The recent rows give the
empirical Fisher matrix F, whose large directions are those in which the spans pull against one
another. The update is damped along them, by (1 + F / damping)^-1. Woodbury's identity makes that a
solve in the rows' Gram matrix, which is small.
"""

from typing import NamedTuple

import numpy as np

from voiceclone_cli.base.types import Array, Tensors

_MEMORY = 24  # steps whose rows are kept
_LENGTH = 0.35  # of an update, in rates: about what Adam moves on gradients this noisy


class Layout(NamedTuple):
    """How a vector of parameters is made up."""

    rates: Array  # [parameters], each one's usual change for a learning rate of 1
    layers: list[int]  # where each layer but the first begins; a layer shares its second moment
    parts: list[int]  # likewise for the parts whose updates are scaled to a set length
    damping: float = 0.3  # as a share of the rows' mean squared length


def update(rows: Array, memory: Tensors, layout: Layout, momentum: float) -> tuple[Array, Tensors]:
    """The direction to subtract, times the learning rate, and the next memory.

    `rows` [spans, parameters] add up to the gradient. `memory` is empty at first, and unchanged.
    """
    rows = rows / (np.linalg.norm(rows) or 1)  # so that every step counts alike
    steps = int(memory.get("steps", 0)) + 1
    mean = momentum * memory.get("mean", 0) + (1 - momentum) * rows.sum(axis=0)
    square = memory.get("square", 0) + np.einsum("sp,sp->p", rows, rows)
    memory = memory | {"steps": np.array(steps), "mean": mean, "square": square}
    scale = _scale(memory, layout)
    direction = scale * mean
    if len(rows) > 1:
        memory = _with_rows(memory, scale * rows)
        kept, gram = _rows_in(memory), memory["gram"]
        damping = layout.damping * gram.diagonal().mean() or 1
        damped = gram + damping * np.eye(len(gram), dtype=gram.dtype)
        weights = np.linalg.solve(damped, np.concatenate([block @ direction for block in kept]))
        shares = np.split(weights, np.cumsum([len(block) for block in kept[:-1]]))
        direction = direction - sum(w @ block for w, block in zip(shares, kept, strict=True))

    changes = np.split(scale * direction / layout.rates, layout.parts)
    unit = [change / (np.sqrt(np.mean(change**2)) or 1) for change in changes]
    return _LENGTH * layout.rates * np.concatenate(unit), memory


def _scale(memory: Tensors, layout: Layout) -> Array:
    """The square root of Adam's diagonal preconditioner."""
    square = memory["square"]
    shared = np.concatenate([np.full_like(x, x.mean()) for x in np.split(square, layout.layers)])
    return np.sqrt(layout.rates / (np.sqrt((square + shared) / 2 / int(memory["steps"])) + 1e-12))


def _rows_in(memory: Tensors) -> list[Array]:
    return [memory[name] for name in sorted(memory) if name.startswith("rows ")]


def _with_rows(memory: Tensors, rows: Array) -> Tensors:
    steps, memory = int(memory["steps"]), dict(memory)
    dropped = len(memory.pop(f"rows {steps - _MEMORY:06}", ()))
    memory[f"rows {steps:06}"] = rows
    gram = memory.get("gram", np.zeros((0, 0), rows.dtype))[dropped:, dropped:]
    products = np.concatenate([block @ rows.T for block in _rows_in(memory)])
    return memory | {"gram": np.block([[gram, products[: len(gram)]], [products.T]])}
