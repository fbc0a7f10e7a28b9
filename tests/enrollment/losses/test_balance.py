import numpy as np
import pytest

from voiceclone_cli.enrollment.losses.balance import Balanced
from voiceclone_cli.enrollment.losses.terms import Penalty

GAINS = np.array([1.0, 1000.0, 1.0])  # from each output to the fitted array


def along(axis, slope):
    return Penalty(lambda y: (y[axis], np.eye(3)[axis]), slope, "y")


def step(slopes, number=0, running=None):
    """The gradient in the fitted array, what is carried on, and the backward passes it took."""
    passes = []

    def pullback(grads):
        passes.append(None)
        return GAINS * grads["y"]

    terms = [along(axis, slope) for axis, slope in enumerate(slopes)]
    loss = Balanced(terms, 1.5, pullback, number)({"y": np.ones(3)}, None, running or {})
    return GAINS * loss.gradients["y"], loss.running, len(passes)


def test_a_term_is_bounded_by_its_gradient_in_the_fitted_arrays():
    assert step([2, 0.1, 1])[0] == pytest.approx([2, 3, 1])


def test_between_measurements_only_a_term_that_wakes_costs_a_pass():
    _, running, passes = step([2, 0.001, 0])
    assert passes == 2
    gradient, running, passes = step([2, 1e6, 50], 1, running)
    assert (gradient, passes) == (pytest.approx([2, 3, 3]), 1)
    assert (step([2, 1, 1], 2, running)[2], step([2, 1, 1], 8, running)[2]) == (0, 3)
