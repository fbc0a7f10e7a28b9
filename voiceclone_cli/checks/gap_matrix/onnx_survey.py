"""Which of a graph's operators a gradient crosses, and which of those we lack. Nothing is run."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from voiceclone_cli.checks.gradcheck.any_graph.wrt import chosen_tensors
from voiceclone_cli.formats.onnx import Node, OnnxFile
from voiceclone_cli.graph.plan import gradient_path
from voiceclone_cli.graph.program import OLDEST_OPSET, Program, Step, compile_program
from voiceclone_cli.graph.rules.rule import RULES, UnsupportedError

# Standard operators that we have no rule for, and that would pass no gradient if we had.
_FLAT = frozenset(
    """ArgMax ArgMin Bernoulli Ceil EyeLike Hardmax IsInf IsNaN LessOrEqual Multinomial
    NonMaxSuppression Or RandomNormal RandomNormalLike RandomUniform RandomUniformLike Sign Size
    Xor""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Survey:
    wrt: list[str]
    unreached: list[str]  # those of `wrt` whose gradient is zero by construction
    counts: dict[str, int]  # nodes on the gradient's path, by operator, commonest first
    lacking: dict[str, list[str]]  # for operators on the path, what we lack of them
    lacking_elsewhere: list[str]  # off the path, but the forward pass needs these too


def survey(file: OnnxFile, wrt: Sequence[str] = ()) -> Survey:
    """`wrt` names inputs or inner tensors; by default, every floating-point input."""
    wrt = chosen_tensors(file, wrt)
    nodes = [
        replace(node, inputs=(*node.inputs, *_read_by_subgraphs(node.attributes.values())))
        for node in file.nodes
    ]
    # An old file cannot be run, but its operators can still be counted.
    opset = max(file.opset, OLDEST_OPSET)
    program = compile_program(replace(file, nodes=nodes, opset=opset), np.float32)
    steps = {name: step for name, step in _steps(nodes, program) if name not in wrt}
    path = gradient_path(steps, file.outputs, wrt)

    counts, lacking = Counter[str](), defaultdict[str, set[str]](set)
    elsewhere = {f"opset {file.opset}"} if file.opset < OLDEST_OPSET else set()
    for node in file.nodes:
        crossed = [name for name in node.outputs if name in path and name in steps]
        refusals = {program.refusals[name] for name in node.outputs if name in program.refusals}
        if not crossed or steps[crossed[0]].is_flat:
            elsewhere |= refusals
            continue
        counts[node.op] += 1
        step = steps[crossed[0]]
        lacking[node.op] |= refusals or {
            f"{node.op} with a gradient to input {index}"
            for index, source in enumerate(step.inputs)
            if source in path and index not in step.gradients
        }
    return Survey(
        wrt,
        unreached=[name for name in wrt if name not in path],
        counts=dict(sorted(counts.items(), key=lambda item: (-item[1], item[0]))),
        lacking={op: sorted(reasons) for op, reasons in lacking.items() if reasons},
        lacking_elsewhere=sorted(elsewhere.difference(*lacking.values())),
    )


def _steps(nodes: Iterable[Node], program: Program) -> Iterator[tuple[str, Step]]:
    """The program's steps, with a placeholder for each unsupported node, to keep paths whole."""
    for node in nodes:
        for name in node.outputs:
            if name in program.steps:
                yield name, program.steps[name]
            elif name in program.refusals:
                yield name, Step(node.op, node.inputs, _refuse, (), _is_flat(node))


def _is_flat(node: Node) -> bool:
    return RULES[node.op].is_flat(node.attributes) if node.op in RULES else node.op in _FLAT


def _read_by_subgraphs(attributes: Iterable[Any]) -> Iterator[str]:
    """The tensors that the bodies of If, Loop and Scan read, which their nodes do not list."""
    for body in attributes:
        for node in getattr(body, "node", ()):
            yield from node.input
            yield from _read_by_subgraphs(attribute.g for attribute in node.attribute)


def _refuse(*inputs: Any) -> NoReturn:
    raise UnsupportedError
