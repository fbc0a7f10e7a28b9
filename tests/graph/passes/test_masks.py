"""Masks of ones are dropped, and products that only look like them are kept."""

import numpy as np
import pytest

from voiceclone_cli.graph.graph import load_graph
from voiceclone_cli.graph.plan import upstream

INPUTS = "float[1, 4, T] x, float[1, 1, T] mask, float[1, 1, T] gate, float[1, 4, 1] shift"
HIDDEN = "hidden = Equal(mask, {}) kept = Where(hidden, two, x)"


@pytest.mark.parametrize(
    ("body", "ops"),
    [
        ("kept = Mul(x, mask)", set()),
        ("once = Mul(x, mask) kept = Mul(mask, once)", set()),
        ("turned = Transpose<perm = [1, 0, 2]>(mask) kept = Mul(x, turned)", set()),
        (HIDDEN.format("zero"), set()),
        (HIDDEN.format("one"), {"Equal", "Where"}),
        ("kept = Mul(x, gate)", {"Mul"}),
        ("kept = Mul(shift, mask)", {"Mul"}),
        ("twice = Add(mask, mask) kept = Mul(x, twice)", {"Add", "Mul"}),
    ],
)
def test_only_what_changes_nothing_is_dropped(model, rng, body, ops):
    graph = load_graph(model(f"{body} y = Tanh(kept)", INPUTS, zero=0.0, one=1.0, two=2.0))
    shapes = {"x": (1, 4, 6), "gate": (1, 1, 6), "shift": (1, 4, 1)}
    feed = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    feed["mask"] = np.ones((1, 1, 6))

    def check(steps):
        assert {steps[name].op for name in upstream(steps, ["y"]) if name in steps} == {
            "Tanh",
            *ops,
        }
        return steps

    unmasked = graph.unmasked(["mask"], "x").rewritten(check)
    assert np.array_equal(unmasked(feed)["y"], graph(feed)["y"])
