"""From a file's nodes to steps that can run: constants folded, layers built, the rest refused."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.onnx import Node, OnnxFile
from voiceclone_cli.graph.rules import layers, math, shapes  # noqa: F401  (they fill RULES)
from voiceclone_cli.graph.rules.rule import RULES, UnsupportedError
from voiceclone_cli.ops.optimize import fast_layer, optimized

OLDEST_OPSET = 13


@dataclass(frozen=True)
class Step:
    """How one tensor is computed."""

    op: str
    inputs: tuple[str, ...]
    kernel: Callable[..., Any]  # inputs -> the output and its pullbacks; if flat, just the output
    gradients: Container[int] = (0,)
    is_flat: bool = False
    attributes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def layer(self) -> Any:
        """The channels-last op inside a step that holds one."""
        assert isinstance(self.kernel, layers.ChannelsFirst)
        return self.kernel.op

    def run(self, values: Mapping[str, Array], dtype: np.dtype[Any]) -> tuple[Any, ...]:
        result = self.kernel(*[values[name] if name else None for name in self.inputs])
        y, *pullbacks = (result,) if self.is_flat else result
        return as_tensor(y, dtype), *pullbacks


Steps = Mapping[str, Step]  # by the tensor that each makes, in an order that can run


@dataclass(frozen=True)
class Program:
    steps: Steps
    constants: dict[str, Array]
    refusals: dict[str, str]  # tensors that we cannot make, and why


def as_tensor(value: Any, dtype: np.dtype[Any]) -> Array:
    array = np.asarray(value)
    return array.astype(dtype, copy=False) if array.dtype.kind == "f" else array


def compile_program(file: OnnxFile, dtype: DTypeLike) -> Program:
    if file.opset < OLDEST_OPSET:
        raise InputError(
            f"{file.label} uses ONNX opset {file.opset}. Export it with opset {OLDEST_OPSET} or"
            " later, or convert it with onnx.version_converter."
        )
    dtype = np.dtype(dtype)
    constants = {name: as_tensor(value, dtype) for name, value in file.initializers.items()}
    steps, refusals = {}, {}
    used = {*file.outputs, *(name for node in file.nodes for name in node.inputs)} - {""}
    for node in file.nodes:
        for index, name in enumerate(node.outputs):
            if name not in used:
                continue
            try:
                step = _step(node, index, constants)
            except UnsupportedError as error:
                refusals[name] = f"{node.op} with {error}" if str(error) else node.op
                continue
            if all(source in constants for source in step.inputs if source):
                constants[name] = step.run(constants, dtype)[0]
            else:
                steps[name] = step
    return Program(steps, constants, refusals)


def with_layers_swapped(steps: Steps, swap: Callable[[Any], Any] = fast_layer) -> Steps:
    return {name: replace(s, kernel=optimized(s.kernel, swap)) for name, s in steps.items()}


def concat_step(inputs: Sequence[str]) -> Step:
    """Joins those tensors into one batch."""
    return _step(Node("Concat", "", tuple(inputs), ("",), {"axis": 0}), 0, {})


def _step(node: Node, output: int, constants: Mapping[str, Array]) -> Step:
    if node.op not in RULES:
        raise UnsupportedError
    rule = RULES[node.op]
    rule.check(node.attributes)
    keywords = dict(node.attributes)
    if "output" in rule.keywords:
        keywords |= {"output": output, "outputs": len(node.outputs)}
    elif output > 0:
        raise UnsupportedError("more than one output")

    kernel: Callable[..., Any] = partial(rule.function, **keywords)
    inputs = node.inputs
    if rule.weights is not None:
        names = [inputs[i] if i < len(inputs) else "" for i in rule.weights]
        if any(name and name not in constants for name in names):
            raise UnsupportedError("weights that are not constants")
        kernel = kernel(*[constants.get(name) for name in names])
        inputs = tuple(name for i, name in enumerate(inputs) if i not in rule.weights)
    return Step(node.op, inputs, kernel, rule.gradients, rule.is_flat(node.attributes), keywords)
