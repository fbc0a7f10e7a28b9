"""Finding the node behind a failure. Each runs alone, so that earlier errors cannot reach it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.checks.gradcheck.any_graph.slopes import GradientChecker
from voiceclone_cli.checks.gradcheck.parity import Fault
from voiceclone_cli.formats.onnx import Node, OnnxFile, Port
from voiceclone_cli.graph.graph import Graph
from voiceclone_cli.graph.passes.fusion import fuse
from voiceclone_cli.graph.program import compile_program
from voiceclone_cli.graph.runtime import relative_error

_TUNED = "It is right alone, so the fault is in the fused or tuned kernel that ends here."
_LARGEST = 1e3  # beside larger values a step is lost to rounding, and a right node would be blamed


@dataclass(frozen=True)
class _Subgraph:
    """The nodes that make `output` from `sources`: one, or all that a kernel replaces."""

    nodes: list[Node]
    sources: list[str]
    output: str

    def graph(
        self, file: OnnxFile, values: Tensors, inputs: Tensors, optimize: bool = False
    ) -> Graph:
        """These nodes as a graph of `inputs`. Their other sources are constants from `values`."""
        read = {name for node in self.nodes for name in node.inputs} - {"", *inputs}
        made = {name for node in self.nodes for name in node.outputs}
        part = replace(
            file,
            nodes=self.nodes,
            initializers={name: values[name] for name in read - made},
            inputs={name: Port(None, x.dtype) for name, x in inputs.items()},
            outputs=[self.output],
        )
        with np.errstate(all="ignore"):
            return Graph(part, np.float64, optimize=optimize)

    def fault(self, file: OnnxFile, direction: str, detail: str) -> Fault:
        node = self.nodes[-1]
        index = next(i for i, each in enumerate(file.nodes) if each is node)
        return Fault(direction, index, node.name, node.op, self.output, detail)


def forward_errors(graph: Graph, inputs: Tensors, expected: Tensors) -> dict[str, float]:
    try:
        with np.errstate(all="ignore"):
            ours = graph(inputs, expected)
    except Exception:  # a broken rule can raise anything, and that is a finding
        return dict.fromkeys(expected, np.inf)
    return {name: _distance(ours[name], theirs) for name, theirs in expected.items()}


def first_wrong_value(file: OnnxFile, theirs: Tensors, limit: float) -> Fault | None:
    """The first node whose output differs from `theirs`, the reference's value of each tensor."""
    values = file.initializers | theirs
    for part in _nodes(file):
        try:
            alone = part.graph(file, values, {})
        except Exception as error:  # with constant inputs, a node runs as it is loaded
            return part.fault(file, "forward", f"It raises {type(error).__name__}: {error}.")
        [off] = forward_errors(alone, {}, {part.output: values[part.output]}).values()
        if off > limit:
            detail = f"Given the reference's own inputs, its output is off by {off:.1e}."
            return part.fault(file, "forward", detail)

    for part in _kernels(file):
        inputs, plain = {name: values[name] for name in part.sources}, part.graph(file, values, {})
        tuned = part.graph(file, values, inputs, optimize=True)
        if forward_errors(tuned, inputs, plain({}))[part.output] > limit:
            return part.fault(file, "forward", _TUNED)
    return None


def first_wrong_pullback(
    file: OnnxFile,
    inputs: Tensors,
    wrt: Collection[str],
    path: Collection[str],
    checker: GradientChecker,
) -> Fault | None:
    """The first node whose pullback is wrong. `path` is the tensors that the gradient crosses."""
    read = sorted({name for node in file.nodes for name in node.inputs} - {""})
    with np.errstate(all="ignore"):
        values = Graph(replace(file, outputs=read), np.float64, optimize=False)(inputs)
    for x in values.values():
        if x.dtype.kind == "f":
            x.clip(-_LARGEST, _LARGEST, out=x)

    for parts, optimize in [(_nodes(file), False), (_kernels(file), True)]:
        for part in parts:
            varying = {name: values[name] for name in part.sources if name in path}
            if not varying or part.output not in path or part.output in wrt:
                continue
            alone = part.graph(file, values, varying, optimize)
            verdict, _ = checker.check(alone, varying, list(varying), [part.output])
            if not verdict.passed:
                detail = _TUNED if optimize else f"Alone, it fails at {verdict.worst}."
                return part.fault(file, "backward", detail)
    return None


def _nodes(file: OnnxFile) -> Iterator[_Subgraph]:
    used = {*file.outputs, *(name for node in file.nodes for name in node.inputs)} - {""}
    for node in file.nodes:
        yield from (
            _Subgraph([node], list(node.inputs), name) for name in node.outputs if name in used
        )


def _kernels(file: OnnxFile) -> Iterator[_Subgraph]:
    """What the optimising step changes: convolutions, and the patterns that it fuses."""
    program = compile_program(file, np.float32)
    for output, step in fuse(program.steps, program.constants).items():
        if step.op == program.steps[output].op and step.op not in ("Conv", "ConvTranspose"):
            continue
        sources = [name for name in step.inputs if name not in program.constants]
        nodes, needed = list[Node](), {output}
        for node in reversed(file.nodes):
            if not needed.isdisjoint(node.outputs):
                nodes.insert(0, node)
                needed.update(x for x in node.inputs if x in program.steps and x not in sources)
        yield _Subgraph(nodes, sources, output)


def _distance(ours: Array, theirs: Array) -> float:
    """The relative L2 error. Equal infinities, as in an attention mask, count as agreeing."""
    if ours.shape != theirs.shape:
        return np.inf
    compared = np.isfinite(theirs) | ~np.isclose(ours, theirs, equal_nan=True)
    return relative_error(ours[compared].astype(float), theirs[compared].astype(float))
