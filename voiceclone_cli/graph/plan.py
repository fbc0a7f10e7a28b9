"""Which steps a request needs, which of their pullbacks to keep, and when to let values go."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from voiceclone_cli.graph.program import Step, Steps
from voiceclone_cli.graph.rules.rule import UnsupportedError

Filter = Callable[[Step], bool]


@dataclass(frozen=True)
class Instruction:
    output: str
    step: Step
    differentiated: tuple[int, ...]  # the inputs whose pullbacks are kept
    released: tuple[str, ...]  # tensors that no later step reads


def make_plan(steps: Steps, outputs: Collection[str], wrt: Collection[str]) -> list[Instruction]:
    needed = upstream(steps, outputs)
    steps = {name: step for name, step in steps.items() if name in needed}
    path = gradient_path(steps, outputs, wrt)
    last_reader = {source: name for name, step in steps.items() for source in step.inputs}

    plan = []
    for name, step in steps.items():
        on_path = name in path and not step.is_flat
        differentiated = [i for i, source in enumerate(step.inputs) if on_path and source in path]
        for index in differentiated:
            if index not in step.gradients:
                raise UnsupportedError(f"{step.op} has no pullback to its input {index}")
        released = {s for s in step.inputs if s and last_reader[s] == name and s not in outputs}
        plan.append(Instruction(name, step, tuple(differentiated), tuple(released)))
    return plan


def gradient_path(steps: Steps, outputs: Iterable[str], wrt: Iterable[str]) -> set[str]:
    """The tensors that a gradient crosses on its way from `outputs` back to `wrt`."""

    def carries(step: Step) -> bool:
        return not step.is_flat

    return downstream(steps, wrt, carries) & upstream(steps, outputs, carries)


def upstream(steps: Steps, names: Iterable[str], through: Filter = lambda _: True) -> set[str]:
    """`names`, and all that they are computed from."""
    found = set(names)
    for name, step in reversed(list(steps.items())):
        if name in found and through(step):
            found.update(step.inputs)
    return found - {""}


def downstream(steps: Steps, names: Iterable[str], through: Filter = lambda _: True) -> set[str]:
    """`names`, and all that is computed from them."""
    found = set(names)
    for name, step in steps.items():
        if through(step) and not found.isdisjoint(step.inputs):
            found.add(name)
    return found
