"""Exporters spell some ops out over several nodes. Put them together again.

A fused step replaces only the pattern's last step. The others fall away when nothing reads them,
so any inner tensor can still be asked for.
"""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from voiceclone_cli.graph.program import Step
from voiceclone_cli.graph.rules_layers import ChannelsFirst
from voiceclone_cli.ops.activations import gelu, snake
from voiceclone_cli.ops.conv import Conv
from voiceclone_cli.ops.linear import FeedForward, Linear
from voiceclone_cli.ops.norms import standardize
from voiceclone_cli.ops.types import Array

# A name binds a tensor, a number matches a constant, and (op, *inputs) matches a step. "Op:name"
# also binds the step's output. Inputs beyond those listed are not looked at.
Pattern = str | float | tuple[Any, ...]
Bindings = dict[str, str]

_CENTRED = ("Sub", "x", ("ReduceMean:mean", "x"))
_VARIANCE = ("ReduceMean:variance", ("Mul", _CENTRED, _CENTRED))
_STANDARDIZE = ("Div", _CENTRED, ("Sqrt", ("Add", _VARIANCE, "epsilon")))
_GELU = ("Mul", ("Mul", "x", ("Add", ("Erf", ("Div", "x", math.sqrt(2))), 1.0)), 0.5)
_SNAKE = ("Add", "x", ("Mul", "depth", ("Pow", ("Sin", ("Mul", "frequency", "x")), 2.0)))
_FEED_FORWARD = ("Conv:contract", ("Gelu", ("Conv:expand", "x")))


def fuse(steps: Mapping[str, Step], constants: Mapping[str, Array]) -> dict[str, Step]:
    return _Fuser(dict(steps), constants).fused()


class _Fuser:
    def __init__(self, steps: dict[str, Step], constants: Mapping[str, Array]) -> None:
        self.steps, self.constants = steps, constants

    def fused(self) -> dict[str, Step]:
        fusions: list[tuple[Pattern, Callable[..., Step | None]]] = [
            (_GELU, self._gelu),
            (_FEED_FORWARD, self._feed_forward),
            (_SNAKE, self._snake),
            (_STANDARDIZE, self._standardize),
        ]
        for name in self.steps:
            for pattern, build in fusions:
                if (found := self._match(pattern, name, {})) and (step := build(**found)):
                    self.steps[name] = step
        return self.steps

    def _gelu(self, x: str) -> Step:
        return Step("Gelu", (x,), gelu)

    def _feed_forward(self, x: str, expand: str, contract: str) -> Step | None:
        first, second = self._pointwise(expand), self._pointwise(contract)
        if first is None or second is None:
            return None
        return Step("FeedForward", (x,), ChannelsFirst(FeedForward(first, second)))

    def _snake(self, x: str, frequency: str, depth: str) -> Step | None:
        if frequency not in self.constants or depth not in self.constants:
            return None
        return Step("Snake", (x, frequency, depth), snake)

    def _standardize(self, x: str, mean: str, variance: str, epsilon: str) -> Step | None:
        axis, small = self._kept_axis(mean), self._number(epsilon)
        if axis is None or axis != self._kept_axis(variance) or small is None:
            return None
        return Step("Standardize", (x,), partial(standardize, axis=axis, epsilon=small))

    def _pointwise(self, name: str) -> Linear | None:
        kernel = self.steps[name].kernel
        assert isinstance(kernel, ChannelsFirst) and isinstance(kernel.op, Conv)
        return kernel.op.pointwise

    def _kept_axis(self, name: str) -> int | None:
        """The one axis that a reduction runs over, if it keeps that axis."""
        step = self.steps[name]
        axes = self.constants.get(step.inputs[-1], step.attributes.get("axes", ()))
        return int(axes[0]) if len(axes) == 1 and step.attributes.get("keepdims", 1) else None

    def _number(self, name: str) -> float | None:
        value = self.constants.get(name)
        return value.item() if value is not None and value.shape in ((), (1,)) else None

    def _match(self, pattern: Pattern, name: str, bound: Bindings) -> Bindings | None:
        if isinstance(pattern, str):
            return bound | {pattern: name} if bound.get(pattern, name) == name else None
        if isinstance(pattern, float):
            number = self._number(name)  # stored as float32
            return bound if number and math.isclose(number, pattern, rel_tol=1e-7) else None

        head, *parts = pattern
        op, _, label = head.partition(":")
        step = self.steps.get(name)
        if step is None or step.op != op:
            return None
        for inputs in (step.inputs, step.inputs[::-1])[: 2 if op in ("Add", "Mul") else 1]:
            found = self._match(label, name, bound) if label else bound
            for part, source in zip(parts, inputs, strict=False):
                found = None if found is None else self._match(part, source, found)
            if found is not None:
                return found
        return None
