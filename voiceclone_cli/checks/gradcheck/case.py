"""A case is one op at one point. A component is a named set of cases, drawn at random."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from voiceclone_cli.base.types import Array, Op, Tensors, Vjp


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    op: Callable[..., tuple[Any, ...]]  # the inputs, in order -> the output and a pullback for each
    inputs: Mapping[str, Array]
    # The weights and settings that `op` was built with. Only the export reads these.
    constants: Mapping[str, Any] = field(default_factory=dict)
    # A whole vocoder has this. Given the cotangent, it returns each layer's output and gradient.
    trace: Callable[[Array], Mapping[str, Tensors]] | None = None


def call(
    function: Callable[..., Any], inputs: Mapping[str, Array], label: str = "", /, **constants: Any
) -> Case:
    """The case of `function(*inputs, **constants)`."""
    return Case(label or function.__name__, partial(function, **constants), inputs, constants)


def layer(label: str, build: Callable[..., Op], x: Array, /, **constants: Any) -> Case:
    """The case of `build(**constants)(x)`."""
    return Case(label, build(**constants), {"x": x}, constants)


def separately(output: Array, pullback: Callable[[Array], Any], keys: Iterable[Any]) -> Any:
    """Split a pullback that returns every gradient into one pullback for each of `keys`."""
    return output, *(lambda grad, key=key: pullback(grad)[key] for key in keys)


def as_op(loss: Callable[..., tuple[float, Array]]) -> Callable[..., Vjp]:
    """Make an op of a function that returns a loss and its gradient."""

    def op(*arguments: Any, **constants: Any) -> Vjp:
        value, gradient = loss(*arguments, **constants)
        return np.asarray(value), lambda grad: grad * gradient

    return op


class Draw:
    """Random float64 arrays."""

    def __init__(self, *seeds: int) -> None:
        self.rng = np.random.default_rng(seeds)

    def __call__(self, *shape: int) -> Array:
        return self.rng.standard_normal(shape)

    def seed(self) -> int:
        return int(self.rng.integers(2**31))

    def between(self, low: float, high: float, *shape: int) -> Array:
        return self.rng.uniform(low, high, shape)

    def positive(self, *shape: int) -> Array:
        return self.between(0.5, 1.5, *shape)

    def nonzero(self, *shape: int) -> Array:
        """Of either sign, and clear of the kink or pole at 0."""
        return self.positive(*shape) * self.rng.choice([-1, 1], shape)

    def matrix(self, inputs: int, outputs: int) -> Array:
        return self(inputs, outputs) / np.sqrt(inputs)

    def kernel(self, *shape: int) -> Array:
        """A convolution's weight, [outputs, inputs, *taps], that keeps activations near 1."""
        return self(*shape) / np.sqrt(np.prod(shape[1:]))


Cases = Iterable[Case]


@dataclass(frozen=True)
class Component:
    name: str
    cases: Callable[[Draw], Cases]  # its docstring describes the component
    step: float | None = None  # of the differences, if the default is too coarse
    directions: int = 16  # for each input that is too large to check by coordinate
    most_coordinates: int = 512  # the largest input that is checked by coordinate
    most_draws: int = 8  # of a case that lands on a kink
    has_layers: bool = False  # it is a whole vocoder, whose cases have a `trace`

    @property
    def description(self) -> str:
        return self.cases.__doc__ or ""
