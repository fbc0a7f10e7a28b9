"""An ONNX file as plain nodes and NumPy arrays."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.bounded import SYMPTOMS, first_bytes, open_binary, read_all
from voiceclone_cli.formats.model_file import require_model_file

if TYPE_CHECKING:
    import onnx

MAX_ONNX_BYTES = 2**31  # protobuf's own limit
ONNX_START = b"\x08"  # protobuf's tag for the first field, the IR version
_STANDARD = ("", "ai.onnx")  # two names for one domain


@dataclass(frozen=True)
class Node:
    op: str  # with its domain in front, unless that is the standard one
    name: str
    inputs: tuple[str, ...]  # "" stands for an optional input that is left out
    outputs: tuple[str, ...]
    attributes: dict[str, Any]


@dataclass(frozen=True)
class Port:
    """A graph input. An axis is its size or, if that is free, its name, which may be empty."""

    axes: tuple[int | str, ...] | None  # None if even the rank is open
    dtype: np.dtype[Any] | None  # None unless it is a tensor of a type that NumPy has

    @property
    def is_float(self) -> bool:
        return self.dtype is not None and self.dtype.kind == "f"

    @property
    def shape(self) -> tuple[int | None, ...]:
        return tuple(axis if isinstance(axis, int) else None for axis in self.axes or ())

    def fits(self, shape: tuple[int, ...]) -> bool:
        return self.axes is None or (
            len(shape) == len(self.axes)
            and all(fixed in (None, size) for fixed, size in zip(self.shape, shape, strict=True))
        )

    def __str__(self) -> str:
        return f"{self.dtype} [{', '.join(str(axis) or '?' for axis in self.axes or ())}]"


@dataclass(frozen=True)
class OnnxFile:
    label: str  # what messages call the file
    opset: int
    nodes: list[Node]
    initializers: dict[str, Array]
    inputs: dict[str, Port]
    outputs: list[str]
    metadata: dict[str, str]


def is_onnx(path: Path) -> bool:
    with open_binary(require_model_file(path)) as stream:
        return first_bytes(stream).startswith(ONNX_START)


def read_onnx(path: Path) -> OnnxFile:
    with open_binary(require_model_file(path)) as stream:
        return parse_onnx(read_all(stream, str(path), MAX_ONNX_BYTES), str(path), path.parent)


def parse_onnx(content: bytes, label: str, folder: Path | None = None) -> OnnxFile:
    """Weights kept in separate files are read from inside `folder`, and from nowhere else."""
    import onnx
    from google.protobuf.message import DecodeError

    def array(tensor: "onnx.TensorProto") -> Array:
        if folder is None and tensor.data_location == onnx.TensorProto.EXTERNAL:
            raise ValueError(f"'{tensor.name}' is kept in a separate file")
        return onnx.numpy_helper.to_array(tensor, str(folder))

    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(plain, value))
        if isinstance(value, onnx.TensorProto):
            return array(value)
        return value.decode() if isinstance(value, bytes) else value

    try:
        model = onnx.load_model_from_string(content)
        del content
        graph = model.graph
        if not graph.output:
            raise ValueError("it holds no graph")
        initializers = {tensor.name: array(tensor) for tensor in graph.initializer}
        nodes = [
            Node(
                node.op_type if node.domain in _STANDARD else f"{node.domain}.{node.op_type}",
                node.name,
                tuple(node.input),
                tuple(node.output),
                {a.name: plain(onnx.helper.get_attribute_value(a)) for a in node.attribute},
            )
            for node in graph.node
        ]
    except (*SYMPTOMS, DecodeError, onnx.checker.ValidationError) as error:
        raise InputError(
            f"{label} is not a whole ONNX model ({error}). If a download was cut short, fetch it"
            " again."
        ) from error
    opsets = [entry.version for entry in model.opset_import if entry.domain in _STANDARD]
    return OnnxFile(
        label,
        max(opsets, default=0),
        nodes,
        initializers,
        {value.name: _port(value) for value in graph.input if value.name not in initializers},
        [value.name for value in graph.output],
        {entry.key: entry.value for entry in model.metadata_props},
    )


def _port(value: "onnx.ValueInfoProto") -> Port:
    from onnx import helper

    def axis(dim: "onnx.TensorShapeProto.Dimension") -> int | str:
        if dim.HasField("dim_value") and dim.dim_value >= 0:
            return dim.dim_value
        name = str(dim.dim_param)
        return name if name.isidentifier() else ""  # "?" and "-1" name nothing

    tensor = value.type.tensor_type
    axes = tuple(map(axis, tensor.shape.dim)) if tensor.HasField("shape") else None
    if tensor.elem_type not in helper.get_all_tensor_dtypes():
        return Port(axes, None)
    dtype = helper.tensor_dtype_to_np_dtype(tensor.elem_type)
    return Port(axes, dtype if dtype.kind in "fiub" and dtype.isbuiltin == 1 else None)
