"""A component's cases as one `.npz` or `.gguf`, for ports. See docs/internals/gradients.md."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from voiceclone_cli.base.output import replacing
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.checks.gradcheck.case import Component
from voiceclone_cli.checks.gradcheck.differences import Evaluation

ExportFormat = Literal["npz", "gguf"]

FORMAT_VERSION = 1
GGUF_VERSION = 1  # of our keys and names, not of the container
AXIS_ORDER = (
    "Data is row-major, as in NumPy. ggml lists axes fastest first, so ne is the shape reversed:"
    " a [time, channels] signal has ne[0] = channels and ne[1] = time."
)
_MOST_NAME_BYTES, _MOST_AXES = 63, 4  # GGML_MAX_NAME less its final zero, and GGML_MAX_DIMS


def export_path(folder: Path, component: Component, form: ExportFormat = "npz") -> Path:
    return folder / f"{component.name}.{form}"


def write_export(
    folder: Path,
    component: Component,
    evaluations: Sequence[Evaluation],
    seed: int,
    passed: bool,
    form: ExportFormat = "npz",
    layers: bool = False,
) -> Path:
    arrays: Tensors = {}
    cases = []
    for point in evaluations:
        case = point.case
        weights = {k: v for k, v in case.constants.items() if isinstance(v, np.ndarray)}
        settings = {k: v for k, v in case.constants.items() if k not in weights}
        cases.append({"name": case.name, "inputs": list(case.inputs), "settings": settings})
        groups = {"weights": weights, "input": case.inputs, "gradient": point.gradients}
        for group, members in groups.items():
            arrays |= {f"{case.name}/{group}/{name}": value for name, value in members.items()}
        arrays |= {f"{case.name}/output": point.output, f"{case.name}/cotangent": point.cotangent}
        if layers and case.trace:
            traced = case.trace(point.cotangent)
            cases[-1]["layers"] = list(traced)
            for name, pair in traced.items():
                arrays |= {f"{case.name}/layers/{name}/{key}": x for key, x in pair.items()}

    manifest = {
        "component": component.name,
        "description": component.description,
        "seed": seed,
        "passed": passed,
        "cases": cases,
    }
    row_major = {key: np.asarray(x, order="C") for key, x in arrays.items()}
    path = export_path(folder, component, form)
    with replacing(path) as scratch:
        (_write_gguf if form == "gguf" else _write_npz)(scratch, row_major, manifest)
    return path


def _write_npz(path: Path, arrays: Tensors, manifest: dict[str, Any]) -> None:
    # Bytes, not a string: the .npy readers of other languages seldom know NumPy's text types.
    text = np.frombuffer(msgspec.json.encode(manifest), np.uint8)
    members: dict[str, Any] = {"version": np.int64(FORMAT_VERSION), **arrays, "manifest": text}
    with path.open("wb") as file:
        np.savez(file, **members)


def _write_gguf(path: Path, arrays: Tensors, manifest: dict[str, Any]) -> None:
    from gguf import GGUFValueType, GGUFWriter

    tensors = {key: {"name": _short(key), "shape": x.shape} for key, x in arrays.items()}
    writer = GGUFWriter(path, "voiceclone")
    writer.add_name(manifest["component"])
    writer.add_uint32("voiceclone.version", GGUF_VERSION)
    writer.add_string("voiceclone.axis_order", AXIS_ORDER)
    text = msgspec.json.encode(manifest | {"tensors": tensors}).decode()
    writer.add_string("voiceclone.manifest", text)
    # So that a C program needs no JSON parser for a dilation or an epsilon.
    for case in manifest["cases"]:
        for name, value in case["settings"].items():
            is_numbers = isinstance(value, list | tuple) and {*map(type, value)} in ({int}, {float})
            if is_numbers or isinstance(value, int | float | str):
                key, value = (
                    f"voiceclone.{case['name']}.{name}",
                    list(value) if is_numbers else value,
                )
                writer.add_key_value(key, value, GGUFValueType.get_type(value))
    for key, array in arrays.items():
        writer.add_tensor(_short(key), _for_ggml(array))
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _short(key: str) -> str:
    """`key` as a ggml tensor name. One that is too long becomes its checksum and its end."""
    whole = key.encode()
    if len(whole) <= _MOST_NAME_BYTES:
        return key
    prefix = f"{zlib.crc32(whole):08x}~"
    return prefix + whole[len(prefix) - _MOST_NAME_BYTES :].decode(errors="ignore")


def _for_ggml(array: Array) -> Array:
    """`array` in a type that ggml has, with one to four axes. Extra leading axes are merged."""
    if array.ndim > _MOST_AXES:
        array = array.reshape(-1, *array.shape[1 - _MOST_AXES :])
    if array.dtype.kind == "f":
        dtype = "float32"
    elif array.itemsize == 1:
        dtype = "int8"
    else:
        dtype = "int32" if np.array_equal(array.astype(np.int32), array) else "int64"
    return np.atleast_1d(array.astype(dtype))
