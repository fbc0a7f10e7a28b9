"""Writing small ONNX graphs as straight-line code."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

Shape = Sequence[int | str]  # a string names a dynamic axis

# As in Supertonic's released files.
_OPSET = 19
_IR_VERSION = 9


class GraphBuilder:
    """Tensors are passed around by name. Any other argument to a node becomes an initializer."""

    def __init__(self) -> None:
        self._graph = onnx.GraphProto()
        self._uses: Counter[str] = Counter()

    def input(self, name: str, shape: Shape, kind: int = onnx.TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def __call__(self, path: str, *inputs: ArrayLike, output: str = "", **attributes: Any) -> str:
        """Add a node and return its output. `path` is the op, after its scope if it has one.

        Without an `output`, that is named after the node, as PyTorch's exporter does.
        """
        name = self._unique(f"/{path}")
        output = output or f"{name}_output_0"
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        op = path.rpartition("/")[2]
        self._graph.node.append(helper.make_node(op, names, [output], name, **attributes))
        return output

    def save(self, path: Path, output: str, shape: Shape) -> None:
        """Write the graph, with its last node's result as `output`."""
        self._graph.name = path.stem
        self._graph.node[-1].output[0] = output
        self._graph.output.append(
            helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, shape)
        )
        opsets = [helper.make_opsetid("", _OPSET)]
        onnx.save(
            helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION), path
        )

    def constant(self, value: ArrayLike, name: str = "constant") -> str:
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = self._unique(name)
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name

    def _unique(self, name: str) -> str:
        earlier = self._uses[name]
        self._uses[name] += 1
        return f"{name}_{earlier}" if earlier else name
