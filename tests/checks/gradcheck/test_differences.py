"""The checker must fail when it should."""

from dataclasses import replace

import numpy as np
import pytest

from voiceclone_cli.checks.gradcheck.case import Case, Component
from voiceclone_cli.checks.gradcheck.components import supertonic as components
from voiceclone_cli.checks.gradcheck.differences import Contract, check_component
from voiceclone_cli.checks.gradcheck.registry import COMPONENTS
from voiceclone_cli.ops import activations, shapes
from voiceclone_cli.ops.conv import layers
from voiceclone_cli.ops.conv.depthwise import DepthwiseKernel
from voiceclone_cli.ops.fused.convnext import FusedConvNext
from voiceclone_cli.vocoders.supertonic import model as supertonic


def verdict_on(name, seed=0):
    return check_component(COMPONENTS[name], Contract(), seed)[0]


def verdict_of(op, x, contract=None):
    component = Component("planted", lambda draw: [Case("case", op, {"x": x})])
    return check_component(component, contract or Contract(), 0)[0]


def scalar_gamma(patch):
    real = FusedConvNext.of

    def build(block):
        right, wrong = real(block), real(replace(block, gamma=block.gamma.mean()))
        return lambda x: (right(x)[0], wrong(x)[1])

    patch.setattr(FusedConvNext, "of", build)


def unsummed_edge(patch):
    def pad(x, widths, mode="constant"):
        return shapes.pad(x, widths, mode)[0], shapes.pad(x, widths, "constant")[1]

    patch.setattr(layers, "pad", pad)


def unflipped_kernel(patch):
    patch.setattr(DepthwiseKernel, "adjoint", lambda self: self)


def transposed_permutation(patch):
    real = supertonic.unpack_latent

    def unpack_latent(latent, factor):
        return real(latent, factor)[0], lambda grad: grad.T.reshape(latent.shape)

    patch.setattr(supertonic, "unpack_latent", unpack_latent)
    patch.setattr(components, "unpack_latent", unpack_latent)


def one_nan(patch):
    real = activations.leaky_relu

    def leaky_relu(x, slope):
        y, pullback = real(x, slope)
        poison = np.zeros_like(x)
        poison[-1, -1] = np.nan
        return y, lambda grad: pullback(grad) + poison

    patch.setattr(activations, "leaky_relu", leaky_relu)
    patch.setattr(supertonic, "leaky_relu", leaky_relu)


@pytest.mark.parametrize(
    ("plant", "component"),
    [
        (scalar_gamma, "convnext"),
        (unsummed_edge, "conv1d-causal"),
        (unflipped_kernel, "depthwise-causal"),
        (transposed_permutation, "latent-unpack"),
        (one_nan, "leaky-relu"),
    ],
)
def test_a_planted_fault_fails_its_component_and_the_whole_vocoder(plant, component, monkeypatch):
    assert verdict_on(component).passed and verdict_on("vocoder").passed
    plant(monkeypatch)
    for name in (component, "vocoder"):
        verdict = verdict_on(name)
        assert not verdict.passed
        assert verdict.redraws == 0  # a wrong gradient is not mistaken for a kink


def test_the_worst_coordinate_is_named():
    error = np.zeros((3, 4))
    error[2, 1] = 0.01
    verdict = verdict_of(lambda x: (x, lambda grad: grad + error), np.ones((3, 4)))
    assert (verdict.count, verdict.worst.worst, verdict.passed) == (12, "x[2,1]", False)
    assert verdict.max_absolute == pytest.approx(0.01)


@pytest.mark.parametrize(("factor", "passed"), [(1 + 0.9e-4, True), (1 + 1.1e-4, False)])
def test_the_relative_tolerance(factor, passed):
    assert verdict_of(lambda x: (x, lambda grad: grad * factor), np.ones(3)).passed == passed


@pytest.mark.parametrize(("offset", "passed"), [(0.9e-6, True), (1.1e-6, False)])
def test_the_absolute_tolerance(offset, passed):
    assert (
        verdict_of(lambda x: (0 * x, lambda grad: 0 * grad + offset), np.ones(3)).passed == passed
    )


@pytest.mark.parametrize("size", [3, 3000])
@pytest.mark.parametrize(
    "op",
    [
        lambda x: (x, lambda grad: grad * np.nan),
        lambda x: (x, lambda grad: grad * np.inf),
        lambda x: (x * np.nan, lambda grad: grad),
        lambda x: (x, lambda grad: 0 * grad),
        lambda x: (x, lambda grad: grad[None]),
    ],
)
def test_nan_infinity_nothing_and_a_wrong_shape_fail(op, size):
    assert not verdict_of(op, np.ones(size)).passed


def test_directions_find_one_wrong_coordinate_in_a_large_input():
    gains = np.ones(20_000)
    gains[1234] = 2
    verdict = verdict_of(lambda x: (x, lambda grad: grad * gains), np.ones(20_000))
    assert (verdict.count, verdict.passed) == (16, False)
    assert verdict.worst.worst.startswith("x~")


def test_a_point_beside_a_kink_is_drawn_again():
    points = iter([3e-5, 1.0])

    def cases(draw):
        return [Case("relu", activations.relu, {"x": np.array([next(points)])})]

    verdict, [point] = check_component(Component("kinked", cases), Contract(), 0)
    assert (verdict.passed, verdict.redraws, verdict.step) == (True, 1, 1e-4)
    assert point.case.inputs["x"] == 1


def test_drawing_again_does_not_excuse_a_coarse_step():
    verdict = verdict_of(activations.tanh, np.ones(3), Contract(step=0.1))
    assert not verdict.passed
    assert verdict.worst.depends_on_step


@pytest.mark.parametrize("name", COMPONENTS)
def test_each_case_would_notice_an_error_of_one_percent(name):
    """Guards against a test point where the gradient is lost under the absolute tolerance."""

    def skewed(case):
        def op(*inputs):
            y, *pullbacks = case.op(*inputs)
            return y, *(lambda grad, pull=pull: 1.01 * pull(grad) for pull in pullbacks)

        return replace(case, op=op)

    real = COMPONENTS[name]
    few_probes = {"most_coordinates": 0, "directions": 1, "most_draws": 1}
    planted = replace(real, cases=lambda draw: map(skewed, real.cases(draw)), **few_probes)
    verdict, _ = check_component(planted, Contract(), 0)
    assert [(each.case, each.input) for each in verdict.findings if each.passed] == []
