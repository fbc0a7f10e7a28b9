"""onnxruntime: the player of finished voices, and the reference for our own forward passes."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.model_file import require_model_file
from voiceclone_cli.formats.onnx import OnnxFile
from voiceclone_cli.graph.workarounds import for_runtime
from voiceclone_cli.parallel.threads import thread_count

if TYPE_CHECKING:
    from voiceclone_cli.formats.onnx_outline import Outline

_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"
_FLOATS = {"tensor(double)": np.float64, "tensor(float16)": np.float16}


def session_options(threads: int | None) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count(threads)
    options.log_severity_level = 4  # failures reach the user as our own messages
    # Between runs the cores and the memory belong to NumPy.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False  # it would keep a plan for every length of input
    return options


class Session:
    def __init__(
        self, model: Path | bytes, label: str, threads: int | None, folder: Path | None = None
    ) -> None:
        """`folder` holds the external weights of a model that is given as bytes."""
        import onnxruntime

        options = session_options(threads)
        if folder:
            options.add_session_config_entry(_WEIGHTS_FOLDER, str(folder))
        self._label = label
        try:
            model = for_runtime(model, onnxruntime.__version__)
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # its exceptions share no other base
            raise InputError(
                f"{label} is not a whole ONNX model ({_reason(error)}). If a download was cut"
                " short, fetch it again."
            ) from error
        self.inputs: dict[str, list[Any]] = {i.name: i.shape for i in self._session.get_inputs()}
        self._floats = {i.name: _FLOATS.get(i.type) for i in self._session.get_inputs()}
        self.outputs: list[str] = [output.name for output in self._session.get_outputs()]
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map

    @classmethod
    def open(cls, path: Path, threads: int | None) -> "Session":
        return cls(require_model_file(path), str(path), threads)

    @classmethod
    def of_part(cls, file: OnnxFile, source: str, result: str) -> "Session":
        """Just the nodes between two float tensors."""
        from onnx import TensorProto, helper, numpy_helper

        def tensor(value: Any) -> Any:
            return numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value

        nodes, needed = [], {result}
        for node in reversed(file.nodes):
            if needed.intersection(node.outputs) - {source}:
                needed.update(node.inputs)
                attributes = {name: tensor(value) for name, value in node.attributes.items()}
                nodes.append(helper.make_node(node.op, node.inputs, node.outputs, **attributes))
        ports = [
            [helper.make_tensor_value_info(n, TensorProto.FLOAT, None)] for n in (source, result)
        ]
        weights = [
            numpy_helper.from_array(v, n) for n, v in file.initializers.items() if n in needed
        ]
        graph = helper.make_graph(nodes[::-1], "part", ports[0], ports[1], weights)
        opsets = [helper.make_opsetid("", file.opset)]
        model = helper.make_model_gen_version(graph, opset_imports=opsets)
        return cls(model.SerializeToString(), file.label, threads=1)

    @classmethod
    def of_outline(
        cls,
        model: "Outline",
        sources: Collection[str],
        results: Collection[str],
        threads: int | None,
        settable: Collection[str] = (),
    ) -> "Session":
        """That part of the model, with its weights mapped from the file."""
        part = model.part(sources, results, settable)
        return cls(part, model.label, threads, model.path.parent)

    def __call__(
        self, inputs: Mapping[str, Array], outputs: Iterable[str] | None = None
    ) -> dict[str, Array]:
        names = list(self.outputs if outputs is None else outputs)
        feed = {
            n: x.astype(self._floats.get(n) or np.float32) if x.dtype.kind == "f" else x
            for n, x in inputs.items()
        }
        try:
            return dict(zip(names, self._session.run(names, feed), strict=True))
        except Exception as error:
            raise InputError(
                f"{self._label} does not run as this kind of model should ({_reason(error)})."
                " Check that it is the right file."
            ) from error


def relative_error(value: Array, expected: Array) -> float:
    """Relative L2 distance. Infinite if the shapes differ or a value is not finite."""
    if value.shape != expected.shape or not np.isfinite(value - expected).all():
        return np.inf
    expected = expected.astype(float)
    return float(np.linalg.norm(value - expected) / (np.linalg.norm(expected) + 1e-30))


def _reason(error: Exception) -> str:
    return str(error).strip().splitlines()[0].rpartition(" : ")[2][:200]
