"""Analytic gradients against central differences, in float64.

The loss is the output's dot product with a fixed random cotangent. A probe compares its slope along
one unit vector: a coordinate of a small input, or a random direction in a large one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.gradcheck.case import Case, Component, Draw

STEP = 1e-4
_RELATIVE_FLOOR = 1e-6  # added to |numeric| in a reported relative error
_FINE_STEP = 1e-7  # seldom straddles a kink, and is still well clear of rounding


@dataclass(frozen=True)
class Contract:
    """Every probe must satisfy |analytic - numeric| <= atol + rtol |numeric|."""

    step: float | None = None  # None leaves it to each component
    atol: float = 1e-6
    rtol: float = 1e-4

    def allows(self, analytic: float, numeric: float) -> bool:
        error = abs(analytic - numeric)
        return bool(np.isfinite(error) and error <= self.atol + self.rtol * abs(numeric))


@dataclass(frozen=True)
class Finding:
    """The result of the probes of one input of one case."""

    case: str
    input: str
    count: int
    max_absolute: float
    max_relative: float
    worst: str  # a coordinate such as x[2,0], or a direction such as x~3
    analytic: float  # at the worst probe
    numeric: float
    passed: bool
    # A finer step changes the numeric slope by about the error, so that slope may be the wrong one.
    depends_on_step: bool = False

    def __str__(self) -> str:
        slopes = f": analytic {self.analytic:.8g}, numeric {self.numeric:.8g}"
        return self.worst + (slopes if self.count else "")


@dataclass(frozen=True)
class ComponentResult:
    """A component's findings, and the worst of them."""

    component: str
    step: float
    count: int
    max_absolute: float
    max_relative: float
    worst: Finding
    passed: bool
    redraws: int
    findings: list[Finding]


@dataclass(frozen=True, eq=False)
class Evaluation:
    case: Case
    output: Array
    cotangent: Array
    gradients: dict[str, Array]


def check_component(
    component: Component, contract: Contract, seed: int
) -> tuple[ComponentResult, list[Evaluation]]:
    """Check every case. Also returns each case's output and gradients, for an export."""
    step = contract.step or component.step or STEP
    findings, evaluations, redraws = [], [], 0
    for index, case in enumerate(component.cases(Draw(seed, 0))):
        # A network has a kink wherever an inner unit is 0, and its inputs do not show where. If
        # the point turns out to be within a step of one, draw another.
        for attempt in count(1):
            draw = Draw(seed, attempt, index + 1)
            evaluation = _evaluate(case, draw)
            found = [
                _check_input(evaluation, name, component, contract, step, draw)
                for name in case.inputs
            ]
            misses = [finding.depends_on_step for finding in found if not finding.passed]
            if not misses or not all(misses) or attempt == component.most_draws:
                break
            case, redraws = list(component.cases(Draw(seed, attempt)))[index], redraws + 1
        findings += found
        evaluations.append(evaluation)

    verdict = ComponentResult(
        component=component.name,
        step=step,
        count=sum(finding.count for finding in findings),
        max_absolute=float(np.max([finding.max_absolute for finding in findings])),
        max_relative=float(np.max([finding.max_relative for finding in findings])),
        worst=findings[_worst([f.passed for f in findings], [f.max_relative for f in findings])],
        passed=all(finding.passed for finding in findings),
        redraws=redraws,
        findings=findings,
    )
    return verdict, evaluations


def _evaluate(case: Case, draw: Draw) -> Evaluation:
    output, *pullbacks = case.op(*case.inputs.values())
    cotangent = draw.nonzero(*np.shape(output))
    gradients = [np.asarray(pullback(cotangent)) for pullback in pullbacks]
    return Evaluation(case, output, cotangent, dict(zip(case.inputs, gradients, strict=True)))


def _check_input(
    point: Evaluation, name: str, component: Component, contract: Contract, step: float, draw: Draw
) -> Finding:
    x, gradient = point.case.inputs[name], point.gradients[name]
    if gradient.shape != x.shape:
        wrong = f"{name}: shape {list(gradient.shape)}, not {list(x.shape)}"
        return Finding(point.case.name, name, 0, np.inf, np.inf, wrong, np.nan, np.nan, False)

    def numeric_slope(direction: Array, step: float) -> float:
        above, below = (
            point.case.op(*{**point.case.inputs, name: x + shift * direction}.values())[0]
            for shift in (step, -step)
        )
        return float(np.vdot(point.cotangent, above - below)) / (2 * step)

    labels, directions = zip(*_probes(gradient, component, draw), strict=True)
    with np.errstate(all="ignore"):  # a NaN is a failure to report, not a cause for warnings
        # Skip the zeros, or one NaN in the gradient would fail every coordinate.
        analytic = np.array([gradient[unit != 0] @ unit[unit != 0] for unit in directions])
        numeric = np.array([numeric_slope(unit, step) for unit in directions])
        absolute = np.abs(analytic - numeric)
        relative = absolute / (np.abs(numeric) + _RELATIVE_FLOOR)
        allowed = list(map(contract.allows, analytic, numeric))
    worst = _worst(allowed, list(relative))
    finding = Finding(
        case=point.case.name,
        input=name,
        count=len(labels),
        max_absolute=float(absolute.max()),
        max_relative=float(relative.max()),
        worst=name + labels[worst],
        analytic=float(analytic[worst]),
        numeric=float(numeric[worst]),
        passed=all(allowed),
    )
    if finding.passed:
        return finding
    with np.errstate(all="ignore"):
        finer = numeric_slope(directions[worst], min(_FINE_STEP, step / 10))
    return replace(
        finding, depends_on_step=bool(abs(finer - finding.numeric) > absolute[worst] / 2)
    )


def _probes(gradient: Array, component: Component, draw: Draw) -> Iterator[tuple[str, Array]]:
    shape, size = gradient.shape, gradient.size
    if size <= component.most_coordinates:
        for index, unit in zip(np.ndindex(shape), np.eye(size), strict=True):
            yield f"[{','.join(map(str, index))}]", unit.reshape(shape)
        return
    length = np.linalg.norm(gradient)
    uphill = gradient / length if 0 < length < np.inf else np.zeros(shape)
    for number in range(component.directions):
        # A direction orthogonal to the gradient would compare only rounding errors. So set its
        # component along the gradient to 2, and leave the rest random.
        direction = draw(*shape)
        direction += (2 - np.vdot(direction, uphill)) * uphill
        yield f"~{number}", direction / np.linalg.norm(direction)


def _worst(passed: list[bool], errors: list[float]) -> int:
    """The index of the largest error, among the failures if there are any. NaN is the largest."""
    return int(np.lexsort((np.array(errors), np.logical_not(passed)))[-1])
