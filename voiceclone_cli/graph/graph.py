"""An ONNX network that runs forward and backward in NumPy."""

import copy
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.types import Pullback, Tensors
from voiceclone_cli.formats.onnx import OnnxFile, read_onnx
from voiceclone_cli.graph.inputs import require_shapes
from voiceclone_cli.graph.passes.fusion import fuse
from voiceclone_cli.graph.passes.masks import without_masks
from voiceclone_cli.graph.plan import Instruction, downstream, make_plan, upstream
from voiceclone_cli.graph.program import (
    Step,
    Steps,
    as_tensor,
    compile_program,
    with_layers_swapped,
)
from voiceclone_cli.graph.rules.rule import UnsupportedError
from voiceclone_cli.ops.arithmetic import add
from voiceclone_cli.parallel.threads import using_threads

Names = frozenset[str]
GraphPullback = Callable[[Mapping[str, ArrayLike]], Tensors]
Tape = list[tuple[str, list[tuple[str, Pullback]]]]  # each output, with (input, pullback) pairs


def load_graph(
    path: PathLike, dtype: DTypeLike = np.float32, threads: int | None = None, optimize: bool = True
) -> "Graph":
    """Read an ONNX file. An operator or attribute that we lack is refused here, by name."""
    return Graph(read_onnx(Path(path)), dtype, threads, optimize)


class Graph:
    """Tensors go by their ONNX names. An inner tensor given as an input replaces what makes it."""

    def __init__(
        self,
        file: OnnxFile,
        dtype: DTypeLike = np.float32,
        threads: int | None = None,
        optimize: bool = True,
    ) -> None:
        program = compile_program(file, dtype)
        if program.refusals:
            raise InputError(
                f"{file.label} needs what voiceclone lacks:"
                f" {', '.join(sorted(set(program.refusals.values())))}. If the model is quantised"
                " or optimised for one runtime, use its plain float32 export."
            )
        self.inputs, self.outputs = list(file.inputs), file.outputs
        self._label, self._dtype, self._threads = file.label, np.dtype(dtype), threads
        self._ports, self._optimize = file.inputs, optimize
        self._steps = with_layers_swapped(program.steps) if optimize else program.steps
        # Layers hold their own copies of their weights.
        read = upstream(program.steps, [*program.steps, *file.outputs])
        self._constants = {name: value for name, value in program.constants.items() if name in read}
        self._plans: dict[tuple[Names, ...], list[Instruction]] = {}
        self._frontiers: dict[tuple[Names, ...], list[str]] = {}

    def __call__(
        self, inputs: Mapping[str, ArrayLike], outputs: Iterable[str] | None = None
    ) -> Tensors:
        return self.vjp(inputs, (), outputs)[0]

    def vjp(
        self,
        inputs: Mapping[str, ArrayLike],
        wrt: Iterable[str],
        outputs: Iterable[str] | None = None,
    ) -> tuple[Tensors, GraphPullback]:
        """The outputs, and a function from their gradients to those of the inputs in `wrt`.

        That function shares no array with the caller, who may edit inputs and outputs in place.
        """
        wrt, outputs = list(wrt), list(self.outputs if outputs is None else outputs)
        plan = self._plan(frozenset(inputs), frozenset(outputs), frozenset(wrt))
        values = self._constants | self._checked(inputs, keep=bool(wrt))
        wrt_shapes = {name: values[name].shape for name in wrt}

        tape: Tape = []
        with using_threads(self._threads):
            for instruction in plan:
                step = instruction.step
                try:
                    values[instruction.output], *pullbacks = step.run(values, self._dtype)
                except (ValueError, IndexError) as error:
                    raise self._misfit(step, values, inputs, error) from error
                if instruction.differentiated:
                    kept = [(step.inputs[i], pullbacks[i]) for i in instruction.differentiated]
                    tape.append((instruction.output, kept))
                for name in instruction.released:
                    del values[name]
        # An output may be a view of a weight, or the very array that a pullback reads.
        results = {name: np.copy(values[name]) for name in outputs}
        output_shapes = {name: value.shape for name, value in results.items()}

        def pullback(output_gradients: Mapping[str, ArrayLike]) -> Tensors:
            grads = {name: np.asarray(g, self._dtype) for name, g in output_gradients.items()}
            for name, grad in grads.items():
                if grad.shape != output_shapes.get(name):
                    raise InputError(
                        f"A gradient of shape {grad.shape} was given for '{name}', but the outputs"
                        f" of {self._label} were {output_shapes}."
                    )
            with using_threads(self._threads):
                _run_backward(tape, grads)
            return {
                name: np.array(grads[name]) if name in grads else np.zeros(shape, self._dtype)
                for name, shape in wrt_shapes.items()
            }

        return results, pullback

    def precompute(
        self,
        inputs: Mapping[str, ArrayLike],
        varying: Iterable[str],
        outputs: Iterable[str] | None = None,
    ) -> Tensors:
        """Evaluate all that does not depend on the tensors in `varying`.

        Pass the result as inputs, together with those tensors, and only the rest is computed.
        A varying tensor that is also in `inputs` must keep the shape that it has there.
        """
        return self.precompute_vjp(inputs, varying, (), outputs)[0]

    def precompute_vjp(
        self,
        inputs: Mapping[str, ArrayLike],
        varying: Iterable[str],
        wrt: Iterable[str],
        outputs: Iterable[str] | None = None,
    ) -> tuple[Tensors, list[str], GraphPullback]:
        """`precompute`, the names of the results that depend on `wrt`, and their pullback."""
        given, wrt = frozenset(inputs), frozenset(wrt)
        wanted = frozenset(self.outputs if outputs is None else outputs)
        frontier = self._frontier(given, frozenset(varying), wanted)
        tensors, pullback = self.vjp(inputs, wrt, frontier)
        plan = self._plan(given, frozenset(frontier), wrt)
        dependent = wrt.union(
            instruction.output for instruction in plan if instruction.differentiated
        )
        return tensors, [name for name in frontier if name in dependent], pullback

    def rewritten(self, rewrite: Callable[[Steps], Steps]) -> "Graph":
        """A graph that reaches its outputs by other steps. The two share their weights."""
        graph, steps = copy.copy(self), rewrite(self._steps)
        needed = upstream(steps, self.outputs)
        graph._steps = {name: step for name, step in steps.items() if name in needed}
        graph._constants = {name: x for name, x in self._constants.items() if name in needed}
        graph._plans, graph._frontiers = {}, {}
        return graph

    def unmasked(self, masks: Iterable[str], signal: str) -> "Graph":
        """For `masks` that are all ones, and that fit `signal` wherever they are applied to it.

        It is fused for good, so that the weights which are folded on the way can be freed.
        """
        graph = self.rewritten(lambda steps: without_masks(steps, self._constants, masks, signal))
        return graph.rewritten(lambda _: graph._fused_steps(frozenset()))

    def __contains__(self, tensor: str) -> bool:
        return tensor in self.inputs or tensor in self._steps or tensor in self._constants

    def require_tensors(self, names: Iterable[str]) -> None:
        if unknown := {name for name in names if name not in self}:
            raise InputError(
                f"{self._label} has no tensor named {_listed(unknown)}. Check that it is the right"
                " export of the model."
            )

    def _checked(self, inputs: Mapping[str, ArrayLike], keep: bool) -> Tensors:
        """With `keep`, they are copies that a pullback can rely on."""
        tensors = {}
        for name, x in inputs.items():
            is_float = name in self._ports and self._ports[name].is_float
            tensor = np.asarray(x, self._dtype) if is_float else as_tensor(x, self._dtype)
            tensors[name] = np.copy(tensor) if keep else tensor
        require_shapes(self._label, self._ports, tensors)
        return tensors

    def _misfit(
        self, step: Step, values: Tensors, inputs: Mapping[str, ArrayLike], error: Exception
    ) -> InputError:
        """For what the declared shapes do not rule out, such as a signal that is too short."""
        read = ", ".join(f"'{name}' {values[name].shape}" for name in step.inputs if name)
        sources = sorted(upstream(self._fused_steps(frozenset(inputs)), step.inputs) & {*inputs})
        given = ", ".join(f"'{name}' {np.shape(inputs[name])}" for name in sources)
        return InputError(
            f"In {self._label}, {step.op} cannot take {read} ({str(error).strip()}). Check the"
            f" inputs that lead there: {given}."
        )

    def _plan(self, given: Names, outputs: Names, wrt: Names) -> list[Instruction]:
        if (given, outputs, wrt) not in self._plans:
            self.require_tensors(given | outputs)
            steps = self._fused_steps(given)
            leaves = upstream(steps, outputs) - steps.keys() - self._constants.keys()
            if missing := (leaves | wrt) - given:
                raise InputError(f"{self._label} needs a value for {_listed(missing)}.")
            try:
                self._plans[given, outputs, wrt] = make_plan(steps, outputs, wrt)
            except UnsupportedError as error:
                raise InputError(f"{self._label} cannot be differentiated: {error}.") from error
        return self._plans[given, outputs, wrt]

    def _frontier(self, given: Names, varying: Names, outputs: Names) -> list[str]:
        """The last tensors that do not depend on `varying`."""
        if (given, varying, outputs) not in self._frontiers:
            steps = self._fused_steps(given | varying)
            changing = downstream(
                steps, varying, lambda step: step.op != "Shape" or step.inputs[0] not in given
            )
            remaining = {name: step for name, step in steps.items() if name in changing}
            frontier = upstream(remaining, outputs) - changing - self._constants.keys()
            self._frontiers[given, varying, outputs] = sorted(frontier)
        return self._frontiers[given, varying, outputs]

    def _fused_steps(self, given: Names) -> Steps:
        steps = {name: step for name, step in self._steps.items() if name not in given}
        constants = {name: value for name, value in self._constants.items() if name not in given}
        return with_layers_swapped(fuse(steps, constants)) if self._optimize else steps


def _run_backward(tape: Tape, grads: Tensors) -> None:
    for output, pullbacks in reversed(tape):
        if output in grads:
            grad = grads.pop(output)
            for name, pullback in pullbacks:
                part = np.asarray(pullback(grad))
                grads[name] = add(grads[name], part)[0] if name in grads else part


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"'{name}'" for name in sorted(names))
