"""Central differences on a graph whose scale, curvature and kinks are unknown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.checks.gradcheck.case import Case, Component, Draw, separately
from voiceclone_cli.checks.gradcheck.differences import (
    ComponentResult,
    Contract,
    Evaluation,
    Finding,
    check_component,
)
from voiceclone_cli.graph.graph import Graph

NAME = "graph"
# Each attempt's step, and how far it moves the point. A fine step avoids a deep network's kinks,
# and a coarse one the rounding of large values. Moving helps where real inputs, such as zeros, sit
# on a kink. A wrong pullback fails every attempt.
_ATTEMPTS = ((1e-6, 0), (1e-8, 0), (1e-6, 1e-3), (1e-8, 1e-3), (1e-4, 1e-3))
_LEAST_ATOL = 1e-10


@dataclass(frozen=True)
class GradientChecker:
    """Checks a graph's gradients. With `most_coordinates` at 0, it uses only random directions."""

    contract: Contract
    seed: int
    directions: int = 3
    most_coordinates: int = 0

    def check(
        self, graph: Graph, inputs: Tensors, wrt: Sequence[str], outputs: Sequence[str]
    ) -> tuple[ComponentResult, list[Evaluation]]:
        """Check each output. Returns the first attempt that passes, or else the first of all."""
        results = []
        attempts = dict.fromkeys((self.contract.step or step, shift) for step, shift in _ATTEMPTS)
        for redraws, (step, shift) in enumerate(attempts):
            draw = Draw(self.seed, redraws)
            point = inputs | {name: _moved(inputs[name], shift, draw) for name in wrt}
            verdict, points = self._attempt([_case(graph, point, wrt, y) for y in outputs], step)
            results.append((replace(verdict, redraws=redraws), points))
            if verdict.passed:
                return results[-1]
        return results[0]

    def _attempt(self, cases: list[Case], step: float) -> tuple[ComponentResult, list[Evaluation]]:
        component = Component(
            NAME, lambda draw: cases, step, self.directions, self.most_coordinates, 1
        )
        try:
            with np.errstate(all="ignore"):
                return check_component(component, self._scaled_to(cases), self.seed)
        except Exception as error:  # a broken rule can raise anything, and that is a finding
            what = f"{type(error).__name__}: {error}"
            worst = Finding(cases[0].name, "", 0, np.inf, np.inf, what, np.nan, np.nan, False)
            return ComponentResult(NAME, step, 0, np.inf, np.inf, worst, False, 0, [worst]), []

    def _scaled_to(self, cases: list[Case]) -> Contract:
        """The contract, with atol lowered if the gradient is so small that any would pass."""
        if self.contract.atol != Contract.atol:
            return self.contract
        sizes = []
        for case in cases:
            output, *pullbacks = case.op(*case.inputs.values())
            cotangent = Draw(self.seed).nonzero(*output.shape)
            sizes += [_rms(pullback(cotangent)) for pullback in pullbacks]
        least = min((size for size in sizes if size > 0), default=1.0)
        return replace(self.contract, atol=float(np.clip(least / 1000, _LEAST_ATOL, Contract.atol)))


def _case(graph: Graph, point: Tensors, wrt: Sequence[str], output: str) -> Case:
    fixed = {name: value for name, value in point.items() if name not in wrt}

    def op(*values: Array) -> Any:
        results, pullback = graph.vjp(fixed | dict(zip(wrt, values, strict=True)), wrt, [output])
        return separately(results[output], lambda grad: pullback({output: grad}), wrt)

    return Case(output, op, {name: point[name] for name in wrt}, fixed)


def _moved(x: Array, shift: float, draw: Draw) -> Array:
    """`x` moved by about `shift` of its RMS, away from zero so that a log stays defined."""
    away = np.where(x < 0, -shift, shift) * draw.positive(*x.shape) * (_rms(x) or 1)
    return np.asarray(x + away, np.float64)


def _rms(x: Array) -> float:
    return float(np.sqrt(np.mean(np.square(x, dtype=float))))
