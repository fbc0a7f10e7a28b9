"""The graph as an independent runtime computes it, and inputs that it accepts."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import count, product
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.checks.gradcheck.case import Draw
from voiceclone_cli.formats.arrays import read_npz
from voiceclone_cli.formats.onnx import OnnxFile, Port
from voiceclone_cli.graph.runtime import Session

_RUNTIME = "onnxruntime"
# Sizes to try for free axes: a leading one, which is usually the batch, and the others. Strided
# networks need the longer ones, and those that take a waveform the longest.
_SIZES = ((2, 5), (1, 5), (1, 16), (1, 64), (1, 256), (1, 4096))
_MOST_VALUES = 2**24  # that we draw for one input
_REMEDY = give("inputs", to="use an .npz file with an array named after each input")


class ReferenceRuntime:
    def __init__(self, path: Path, file: OnnxFile, threads: int | None) -> None:
        self._path, self._threads = path, threads
        self._declared = file.inputs
        for name, declared in self._declared.items():
            if declared.dtype is None:
                raise InputError(
                    f"{path} cannot be checked: its input '{name}' is not a tensor of ordinary"
                    " numbers. Export the part of the model that follows it."
                )
        self._run: Callable[[Tensors], Tensors]
        try:
            self.name, self._run = _RUNTIME, Session.open(path, threads)
        except InputError as refusal:
            # It lags behind the newest opsets, and has few kernels in float64.
            notify("info", f"onnxruntime does not load {path} ({_reason(refusal.__cause__)}).")
            self.name, self._run = "onnx.reference", _evaluator(onnx.load(path, "protobuf"))

    def __call__(self, inputs: Tensors) -> Tensors:
        return self._run(inputs)

    def every_tensor(self, inputs: Tensors) -> Tensors:
        model = onnx.load(self._path, "protobuf")
        made = {name for node in model.graph.node for name in node.output}
        inner = made - {"", *(output.name for output in model.graph.output)}
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in sorted(inner))
        if self.name != _RUNTIME:
            return _evaluator(model)(inputs)
        return Session(model.SerializeToString(), str(self._path), self._threads)(inputs)

    def read_inputs(self, path: Path) -> Tensors:
        given = read_npz(path, kinds="fiub")
        for name, value in given.items():
            if name not in self._declared:
                remedy = suggestion(name, self._declared)
                raise InputError(f"{path} holds '{name}', not an input of {self._path}. {remedy}")
            declared = self._declared[name]
            with np.errstate(all="ignore"):
                given[name] = cast = value.astype(declared.dtype)
            # A mask may hold infinities, but a cast may not make them.
            is_kept = np.isfinite(cast) & (cast.dtype.kind == "f") | (cast == value)
            if not is_kept.all():
                raise InputError(
                    f"'{name}' in {path} has values that are NaN or do not fit {declared.dtype}."
                    " Correct them."
                )
            if not declared.fits(value.shape):
                raise InputError(
                    f"'{name}' in {path} has the shape {list(value.shape)}, but {self._path} takes"
                    f" {declared}. Save it in that shape."
                )
        return given

    def complete(self, given: Tensors, draw: Draw) -> Tensors:
        """`given`, with the first draw of the other inputs that gives finite outputs."""
        wanted = {name: each for name, each in self._declared.items() if name not in given}
        for name, declared in wanted.items():
            if declared.axes is None:
                raise InputError(f"{self._path} states no shape for its input '{name}'.", _REMEDY)
        reasons = []
        for drawn in self._draws(wanted, given, draw):
            try:
                outputs = self(given | drawn).values()
            except Exception as refusal:  # the evaluator passes on whatever NumPy raises
                reasons.append(_reason(refusal.__cause__ or refusal))
                continue
            if any(map(np.size, outputs)) and all(np.isfinite(y).all() for y in outputs):
                return given | drawn
            reasons.append("its output is empty or not finite")

        reason = reasons[0] if reasons else "they would be too large"
        if not wanted:
            raise InputError(f"{self._path} does not run on these inputs ({reason}). Check them.")
        # Whole numbers may be shapes or indices, which only the graph's author knows.
        whole = [name for name, each in wanted.items() if np.dtype(each.dtype).kind in "iu"]
        named = ", ".join(f"'{name}' ({wanted[name]})" for name in whole or wanted)
        raise InputError(f"Could not make {named} for {self._path} ({reason}).", _REMEDY)

    def _draws(self, wanted: Mapping[str, Port], given: Tensors, draw: Draw) -> Iterator[Tensors]:
        """Random values for `wanted`. Early draws reveal more faults; later ones run more often."""
        known = {
            axis: size
            for name, value in given.items()
            for axis, size in zip(_axes(name, self._declared[name]), value.shape, strict=False)
        }
        seen = []
        for (batch, length), spacing in product(_SIZES, (1, 0)):
            # Unequal sizes show up swapped axes, but axes of different names may have to agree.
            sizes, lengths, shapes = dict(known), count(length, spacing), {}
            for name, declared in wanted.items():
                axes = _axes(name, declared)
                for index, axis in enumerate(axes):
                    if isinstance(axis, int):
                        sizes[axis] = axis
                    elif axis not in sizes:
                        sizes[axis] = batch if index == 0 and len(axes) > 1 else next(lengths)
                shapes[name] = [sizes[axis] for axis in axes]
            if shapes in seen or any(math.prod(s) > _MOST_VALUES for s in shapes.values()):
                continue
            seen.append(shapes)
            for caution in range(4 if wanted else 1):
                yield {
                    name: _values(np.dtype(wanted[name].dtype), shape, caution, draw)
                    for name, shape in shapes.items()
                }


def _axes(name: str, port: Port) -> list[int | str]:
    """The port's axes, with a unique name for each unnamed free axis."""
    return [f"{name}:{i}" if axis == "" else axis for i, axis in enumerate(port.axes or ())]


def _values(dtype: np.dtype[Any], shape: list[int], caution: int, draw: Draw) -> Array:
    """Random values. `caution` of 1 to 3 makes floats positive, masks true and indices smaller."""
    if dtype.kind == "f":
        values = draw.positive(*shape) if caution else draw(*shape)
    elif dtype.kind == "b":
        values = np.ones(shape) if caution else draw.rng.integers(0, 2, shape)
    else:
        ramp = np.arange(math.prod(shape)) % 3  # unequal, as a list of axes must be
        choices = (draw.rng.permutation(ramp + 1), ramp, np.ones_like(ramp), np.zeros_like(ramp))
        values = choices[caution].reshape(shape)
    return np.asarray(values, dtype)


def _evaluator(model: onnx.ModelProto) -> Callable[[Tensors], Tensors]:
    from onnx.reference import ReferenceEvaluator

    def run(inputs: Tensors) -> Tensors:
        evaluator = ReferenceEvaluator(model)
        with np.errstate(all="ignore"):
            results = map(np.asarray, evaluator.run(None, inputs))
        return dict(zip(evaluator.output_names, results, strict=True))

    return run


def _reason(error: BaseException | None) -> str:
    """The error's first line, without onnxruntime's codes, source lines and C++ signatures."""
    line = str(error).strip().partition("\n")[0]
    return re.sub(r"^.*(Status Message: | : |was false\. |&\) )", "", line)[:200].strip(" .")
