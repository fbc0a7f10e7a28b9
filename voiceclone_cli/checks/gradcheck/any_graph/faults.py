"""Finding the node behind a failure. Each is tried alone, so that it inherits no other's error."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from voiceclone_cli.checks.gradcheck.any_graph.slopes import Slopes
from voiceclone_cli.checks.gradcheck.parity import Fault
from voiceclone_cli.formats.onnx import Node, OnnxFile, Port
from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.program import compile_program
from voiceclone_cli.graph.runtime import relative_error
from voiceclone_cli.types import Array, Tensors

_TUNED = "It is right alone, so the fault is in a fused or tuned kernel that ends here."


def forward_errors(graph: Graph, inputs: Tensors, expected: Tensors) -> dict[str, float]:
    try:
        with np.errstate(all="ignore"):
            ours = graph(inputs, expected)
    except Exception:  # a broken rule can raise anything, and that is a finding
        return dict.fromkeys(expected, np.inf)
    return {name: _distance(ours[name], theirs) for name, theirs in expected.items()}


def _distance(ours: Array, theirs: Array) -> float:
    """An attention mask holds infinities. Where both have the same one, they agree."""
    if ours.shape != theirs.shape:
        return np.inf
    compared = np.isfinite(theirs) | ~np.isclose(ours, theirs, equal_nan=True)
    return relative_error(ours[compared].astype(float), theirs[compared].astype(float))


def first_wrong_value(
    file: OnnxFile, graph: Graph, inputs: Tensors, theirs: Tensors, limit: float
) -> Fault | None:
    """`theirs` is every tensor, as the reference computes it."""
    values = file.initializers | inputs | theirs
    used = {*file.outputs, *(name for node in file.nodes for name in node.inputs)} - {""}
    made = [(node, name) for node in file.nodes for name in node.outputs if name in used]
    for node, name in made:
        try:
            alone = _alone(file, node, name, values, ())
        except Exception as error:  # with constant inputs, a node runs as it is loaded
            return _fault(file, node, "forward", f"It raises {type(error).__name__}: {error}.")
        if (off := forward_errors(alone, {}, {name: theirs[name]})[name]) > limit:
            detail = f"Given the reference's own inputs, its output is off by {off:.1e}."
            return _fault(file, node, "forward", detail)

    plain = _plain_values(file, inputs, [name for _, name in made])
    folded = compile_program(file, np.float64).constants
    errors = forward_errors(graph, inputs, {y: plain[y] for _, y in made if y not in folded})
    tuned = (node for node, name in made if errors.get(name, 0) > limit)
    return next((_fault(file, node, "forward", _TUNED) for node in tuned), None)


def first_wrong_pullback(
    file: OnnxFile,
    graph: Graph,
    inputs: Tensors,
    wrt: Sequence[str],
    path: Collection[str],
    slopes: Slopes,
) -> Fault | None:
    """`path` is the tensors that the gradient crosses."""
    made = [(n, y) for n in file.nodes for y in n.outputs if y in path and y not in wrt]
    read = {name for node, _ in made for name in node.inputs if name}
    values = _plain_values(file, inputs, read)
    for node, name in made:
        varying = [source for source in dict.fromkeys(node.inputs) if source in path]
        alone = _alone(file, node, name, values, varying)
        verdict, _ = slopes.check(alone, {x: values[x] for x in varying}, varying, [name])
        if not verdict.passed:
            return _fault(file, node, "backward", f"Alone, it fails at {verdict.worst}.")

    def fails(index: int) -> bool:
        return not slopes.check(graph, inputs, wrt, [made[index][1]])[0].passed

    plain = Graph(file, np.float64, optimize=False)
    first = bisect_left(range(len(made)), True, key=fails)
    if first < len(made) and slopes.check(plain, inputs, wrt, [made[first][1]])[0].passed:
        return _fault(file, made[first][0], "backward", _TUNED)
    return None


def _plain_values(file: OnnxFile, inputs: Tensors, names: Collection[str]) -> Tensors:
    """Those tensors, constants included, with every node run on its own."""
    with np.errstate(all="ignore"):
        return Graph(replace(file, outputs=list(names)), np.float64, optimize=False)(inputs)


def _alone(
    file: OnnxFile, node: Node, output: str, values: Tensors, varying: Sequence[str]
) -> Graph:
    part = replace(
        file,
        nodes=[node],
        initializers={name: values[name] for name in node.inputs if name and name not in varying},
        inputs={name: Port(None, values[name].dtype) for name in varying},
        outputs=[output],
    )
    with np.errstate(all="ignore"):
        return Graph(part, np.float64, optimize=False)


def _fault(file: OnnxFile, node: Node, direction: str, detail: str) -> Fault:
    index = next(i for i, each in enumerate(file.nodes) if each is node)
    return Fault(direction, index, node.name, node.op, next(filter(None, node.outputs)), detail)
