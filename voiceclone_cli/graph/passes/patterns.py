"""Finding a pattern among a graph's steps.

A name binds a tensor, a number matches a constant, and (op, *inputs) matches a step. "Op:name"
also binds the step's output. Inputs beyond those listed are not looked at.
"""

import math
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any

from voiceclone_cli.base.types import Array
from voiceclone_cli.graph.program import Step

Pattern = str | float | tuple[Any, ...]
Bindings = dict[str, str]


@dataclass(frozen=True)
class Matcher:
    steps: dict[str, Step]
    constants: Mapping[str, Array]
    ignored: Container[str] = ()  # ops that are looked through, in the steps and in patterns

    def number(self, name: str) -> float | None:
        value = self.constants.get(name)
        return value.item() if value is not None and value.shape in ((), (1,)) else None

    def match(self, pattern: Pattern, name: str, bound: Bindings) -> Bindings | None:
        while (step := self.steps.get(name)) and step.op in self.ignored:
            name = step.inputs[0]
        if isinstance(pattern, str):
            return bound | {pattern: name} if bound.get(pattern, name) == name else None
        if isinstance(pattern, float):
            number = self.number(name)  # stored as float32
            return bound if number and math.isclose(number, pattern, rel_tol=1e-7) else None

        head, *parts = pattern
        op, _, label = head.partition(":")
        if op in self.ignored:
            return self.match(parts[0], name, bound)
        if step is None or step.op != op:
            return None
        for inputs in (step.inputs, step.inputs[::-1])[: 2 if op in ("Add", "Mul") else 1]:
            found = self.match(label, name, bound) if label else bound
            for part, source in zip(parts, inputs, strict=False):
                found = None if found is None else self.match(part, source, found)
            if found is not None:
                return found
        return None
