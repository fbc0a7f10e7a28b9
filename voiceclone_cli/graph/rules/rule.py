"""How an ONNX operator is tied to `ops/`.

A rule is a function. Its positional parameters are the node's inputs. Its keyword-only parameters
are the attributes that we support, and a `Literal` annotation lists the supported values. It
returns the output, then a pullback for each input up to the last that has one. An operator with
several outputs takes `output` (which one) and `outputs` (how many) as well.
"""

import inspect
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar, get_args, get_origin

Function = TypeVar("Function", bound=Callable[..., Any])
Flag = Literal[0, 1]
EVERY_INPUT = range(2**31)


class UnsupportedError(Exception):
    """Names the attribute, input or output that a rule cannot handle."""


@dataclass(frozen=True)
class Rule:
    function: Callable[..., Any]
    gradients: Container[int]  # the inputs that have a pullback
    # The output is a step function of the inputs, so every gradient is zero.
    is_flat: Callable[[Mapping[str, Any]], bool]
    # For a layer, the inputs that must be constants. Its `function` takes just those, once, at
    # load, and returns a function of the others.
    weights: tuple[int, ...] | None

    @cached_property
    def keywords(self) -> dict[str, inspect.Parameter]:
        parameters = inspect.signature(self.function).parameters
        return {name: p for name, p in parameters.items() if p.kind is p.KEYWORD_ONLY}

    def check(self, attributes: Mapping[str, Any]) -> None:
        for name, value in attributes.items():
            if name not in self.keywords:
                raise UnsupportedError(f"attribute {name}")
            annotation = self.keywords[name].annotation
            if get_origin(annotation) is Literal and value not in get_args(annotation):
                raise UnsupportedError(f"{name} = {value}")


RULES: dict[str, Rule] = {}


def rule(
    op: str,
    gradients: Container[int] = (0,),
    weights: tuple[int, ...] | None = None,
    is_flat: Callable[[Mapping[str, Any]], bool] = lambda attributes: False,
) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        RULES[op] = Rule(function, gradients, is_flat, weights)
        return function

    return register


def flat_rule(op: str) -> Callable[[Function], Function]:
    """For an operator that passes no gradient. Its function returns just the output."""
    return rule(op, gradients=(), is_flat=lambda attributes: True)
