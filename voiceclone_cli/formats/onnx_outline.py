"""An ONNX model whose weights stay in its file, so that a part of it opens in milliseconds.

Protobuf would copy every weight twice just to parse the file. Here the large ones are skipped, and
marked as external data that happens to lie in the model's own file.
"""

import mmap
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import onnx
from google.protobuf.message import DecodeError

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import reading
from voiceclone_cli.base.types import Array

_GRAPH, _INITIALIZER, _RAW_DATA = 7, 5, 9  # field numbers in a model, a graph and a tensor
_LARGE = 4096  # bytes


class Outline:
    def __init__(self, path: Path) -> None:
        self.label, self.path = str(path), path.resolve()
        self._model = onnx.ModelProto()
        try:
            with reading(path), path.open("rb") as file:
                self._read(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except (DecodeError, LookupError, ValueError) as error:
            raise InputError(
                f"{path} is not a whole ONNX model in one file ({error}). Fetch it again."
            ) from error
        self.nodes = {output: node for node in self._model.graph.node for output in node.output}
        self.tensors = {tensor.name: tensor for tensor in self._model.graph.initializer}
        self.metadata = {entry.key: entry.value for entry in self._model.metadata_props}

    def array(self, name: str) -> Array:
        tensor = self.tensors[name]
        if not tensor.external_data:
            return onnx.numpy_helper.to_array(tensor)
        place = {entry.key: entry.value for entry in tensor.external_data}
        content = np.fromfile(self.path, "u1", int(place["length"]), offset=int(place["offset"]))
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
        return content.view(dtype).reshape(tensor.dims)

    def part(
        self, sources: Collection[str], results: Collection[str], settable: Collection[str] = ()
    ) -> bytes:
        """The model from `sources` to `results`, both float tensors, to open in `path`'s folder.

        It keeps any other inputs that it needs. `settable` initializers become optional inputs.
        """
        whole, nodes, needed = self._model.graph, [], {*results, *settable}
        for node in reversed(whole.node):
            if needed.intersection(node.output).difference(sources):
                needed.update(node.input)
                nodes.append(node)
        inner = needed.difference(sources, results)
        graph = onnx.GraphProto(
            node=nodes[::-1],
            input=[*_ports([*sources, *settable]), *(i for i in whole.input if i.name in inner)],
            output=_ports(results),
            initializer=[tensor for tensor in whole.initializer if tensor.name in inner],
            # The shapes decide which nodes onnxruntime fuses, and so how it rounds.
            value_info=[value for value in whole.value_info if value.name in inner],
        )
        model = onnx.ModelProto(
            graph=graph, opset_import=self._model.opset_import, ir_version=self._model.ir_version
        )
        return model.SerializeToString()

    def _read(self, data: mmap.mmap) -> None:
        graph = self._model.graph
        for body in _merge_all_but(_GRAPH, self._model, data, slice(0, len(data))):
            for stored in _merge_all_but(_INITIALIZER, graph, data, body):
                tensor = graph.initializer.add()
                contents = list(_merge_all_but(_RAW_DATA, tensor, data, stored))
                if tensor.external_data:
                    raise ValueError(f"'{tensor.name}' is kept in a separate file")
                for raw in contents[-1:]:
                    self._locate(tensor, data, raw)

    def _locate(self, tensor: onnx.TensorProto, data: mmap.mmap, raw: slice) -> None:
        if (length := raw.stop - raw.start) < _LARGE:
            tensor.raw_data = data[raw]
            return
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in ("location", self.path.name), ("offset", raw.start), ("length", length):
            tensor.external_data.add(key=key, value=str(value))


def _ports(names: Collection[str]) -> list[onnx.ValueInfoProto]:
    return [onnx.helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, None) for n in names]


def _merge_all_but(
    field: int,
    message: onnx.ModelProto | onnx.GraphProto | onnx.TensorProto,
    data: mmap.mmap,
    span: slice,
) -> Iterator[slice]:
    """Parse `data[span]` into `message`, except for one field, whose places are yielded."""
    at = unmerged = span.start
    while at < span.stop:
        start = at
        tag, at = _varint(data, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == 0:
            _, at = _varint(data, at)
            continue
        length, at = _varint(data, at) if wire_type == 2 else ({1: 8, 5: 4}[wire_type], at)
        at += length
        if at > span.stop:
            raise ValueError("a field runs past its message")
        if number == field:
            message.MergeFromString(data[unmerged:start])
            unmerged = at
            yield slice(at - length, at)
    message.MergeFromString(data[unmerged : span.stop])


def _varint(data: mmap.mmap, at: int) -> tuple[int, int]:
    """The number, and the place after it."""
    value = 0
    for index in range(10):
        value |= (data[at + index] & 0x7F) << 7 * index
        if data[at + index] < 0x80:
            return value, at + index + 1
    raise ValueError("a number has no end")
