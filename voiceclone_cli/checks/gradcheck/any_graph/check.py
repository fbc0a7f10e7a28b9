"""A graph's forward pass against onnxruntime, and its backward pass against differences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array
from voiceclone_cli.checks.gradcheck.any_graph import faults
from voiceclone_cli.checks.gradcheck.any_graph.reference import ReferenceRuntime
from voiceclone_cli.checks.gradcheck.any_graph.slopes import NAME, GradientChecker
from voiceclone_cli.checks.gradcheck.any_graph.wrt import (
    CHOOSE_ANOTHER,
    chosen_tensors,
    with_gradient,
)
from voiceclone_cli.checks.gradcheck.case import Cases, Component, Draw
from voiceclone_cli.checks.gradcheck.differences import ComponentResult, Contract, Evaluation
from voiceclone_cli.checks.gradcheck.parity import HALF_LIMIT, LIMIT, Fault, Parity, judge
from voiceclone_cli.formats.onnx import OnnxFile, read_onnx
from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.plan import gradient_path
from voiceclone_cli.graph.program import compile_program
from voiceclone_cli.graph.rules.rule import RULES

# A graph within both of these is quick enough to check at every coordinate.
_FEW_NODES, _FEW_WEIGHTS = 50, 10**5


def _no_cases(draw: Draw) -> Cases:
    """An ONNX graph, with a case for each output."""
    return ()  # they depend on the file


GRAPH = Component(NAME, _no_cases)


@dataclass(frozen=True)
class GraphCheck:
    reference: str
    shapes: dict[str, list[int]]  # of the inputs that it ran on
    parity: list[Parity]
    verdict: ComponentResult
    points: list[Evaluation]
    faults: list[Fault]


def check_graph(
    path: Path,
    wrt: Sequence[str],
    given: Path | None,
    contract: Contract,
    seed: int,
    threads: int | None,
) -> GraphCheck:
    file = read_onnx(path)
    candidates = chosen_tensors(file, wrt)
    weights = _inputs_that_are_weights(file)
    # Load it first, so that an unsupported operator is reported before any missing input.
    graph = None if weights else Graph(file, np.float64, threads)
    reference = ReferenceRuntime(path, file, threads)
    feed = reference.complete(reference.read_inputs(given) if given else {}, Draw(seed))
    file = replace(
        file,
        inputs={name: port for name, port in file.inputs.items() if name not in weights},
        initializers=file.initializers | {name: feed[name] for name in weights},
    )
    inputs = {name: feed[name] for name in file.inputs}
    graph = graph or Graph(file, np.float64, threads)
    steps = {n: s for n, s in compile_program(file, np.float32).steps.items() if n not in wrt}
    candidates = [name for name in candidates if wrt or _can_vary(feed[name])] or candidates
    wrt = with_gradient(file, steps, candidates, required=bool(wrt))

    expected = reference(feed)
    limit = HALF_LIMIT if any(x.dtype == np.float16 for x in feed.values()) else LIMIT
    parity = judge(errors := faults.forward_errors(graph, inputs, expected), limit)
    found = []
    if not all(each.passed for each in parity):
        theirs = reference.every_tensor(feed)
        found.append(faults.first_wrong_value(file, inputs | theirs, limit))

    is_finite = np.isfinite(list(errors.values())).all()
    if inner := [name for name in wrt if name not in inputs]:
        inputs |= graph(inputs, inner) if is_finite else {name: theirs[name] for name in inner}
    for name in wrt:
        if not _can_vary(inputs[name]):
            raise InputError(
                f"'{name}' in {path} is empty, whole-numbered or not finite.", CHOOSE_ANOTHER
            )
    crossed = gradient_path(steps, file.outputs, wrt)
    outputs = [name for name in file.outputs if name in crossed and expected[name].size]
    if not outputs:
        raise InputError(
            f"The outputs of {path} that have a gradient are empty.",
            give("inputs", to="use real values"),
        )
    quick = checker = GradientChecker(contract, seed)
    size = sum(value.size for value in file.initializers.values())
    if len(file.nodes) <= _FEW_NODES and size <= _FEW_WEIGHTS:
        checker = GradientChecker(contract, seed, Component.directions, Component.most_coordinates)
    verdict, points = checker.check(graph, inputs, wrt, outputs)
    if verdict.passed and any((points[0].case.inputs[name] != inputs[name]).any() for name in wrt):
        notify(
            "info", "The inputs may lie on a kink: the slopes disagree there, but agree 0.1% away."
        )
    if not verdict.passed and is_finite:
        found.append(faults.first_wrong_pullback(file, inputs, wrt, crossed, quick))
    shapes = {name: list(value.shape) for name, value in feed.items()}
    return GraphCheck(
        reference.name, shapes, parity, verdict, points, [fault for fault in found if fault]
    )


def _can_vary(x: Array) -> bool:
    return x.dtype.kind == "f" and x.size > 0 and bool(np.isfinite(x).all())


def _inputs_that_are_weights(file: OnnxFile) -> set[str]:
    """The graph's inputs that a layer reads as weights. These are held fixed."""
    return {
        name
        for node in file.nodes
        for index, name in enumerate(node.inputs)
        if name in file.inputs and node.op in RULES and index in (RULES[node.op].weights or ())
    }
