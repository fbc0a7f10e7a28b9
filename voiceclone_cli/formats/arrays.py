"""Arrays as people save them, told apart by content: .npy, .npz and PyTorch's .pt."""

import io
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.bounded import (
    Archive,
    check_count,
    check_size,
    first_bytes,
    open_binary,
    parsing,
    read_exactly,
)
from voiceclone_cli.formats.pickle import unpickle
from voiceclone_cli.formats.torch import MAX_PICKLE_BYTES, Tensor, TorchFile

UNNAMED = ""
_NUMBERS = "fiu"
Record = dict[str, Array]


def holds_arrays(path: Path) -> bool:
    with open_binary(path) as stream:
        head = first_bytes(stream)
        return (
            head.startswith(npy.MAGIC_PREFIX)
            or Archive.recognises(head)
            or TorchFile.recognises(stream, str(path))
        )


def read_records(path: Path, names: tuple[str, ...]) -> list[Record]:
    """The numeric arrays of those names: one record, or one for each dict of a saved list.

    A file's only array is returned as `UNNAMED` if it has no name, or one that NumPy made up.
    """
    label = str(path)
    with open_binary(path) as stream:
        if TorchFile.recognises(stream, label):
            return _checkpoint_records(TorchFile(stream, label), names)
        if not Archive.recognises(first_bytes(stream)):
            return [{UNNAMED: _parse_npy(stream, label)}]
        archive = Archive(stream, label)
        if archive.names == ["arr_0.npy"]:
            return [{UNNAMED: _parse_npy(archive.open("arr_0.npy"), label)}]
        present = [name for name in names if f"{name}.npy" in archive.names]
        return [{name: _parse_npy(archive.open(f"{name}.npy"), label) for name in present}]


def read_arrays(path: Path, most_arrays: int, most_bytes: int) -> Record:
    """Every array of a file that holds one, or a dict of them."""
    label = str(path)
    with open_binary(path) as stream:
        if TorchFile.recognises(stream, label):
            checkpoint = TorchFile(stream, label, most_bytes)
            keys = checkpoint.root if isinstance(checkpoint.root, dict) else ()
            check_count(len(keys), label, most_arrays)
            return _checkpoint_records(checkpoint, tuple(k for k in keys if isinstance(k, str)))[0]
        if not Archive.recognises(first_bytes(stream)):
            return {UNNAMED: _parse_npy(stream, label)}
        archive = Archive(stream, label, most_bytes)
        check_count(len(archive.names), label, most_arrays)
        return _members(archive)


def read_npz(path: Path, kinds: str = _NUMBERS) -> Record:
    """Every array of an .npz file. `kinds` are those of the dtypes to accept."""
    with open_binary(path) as stream:
        return _members(Archive(stream, str(path)), kinds)


def npy_bytes(array: Array) -> bytes:
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    return content.getvalue()


def npz_bytes(arrays: Record) -> bytes:
    """An .npz file. `np.savez` cannot write an array named `file`."""
    return zip_bytes({f"{name}.npy": npy_bytes(array) for name, array in arrays.items()})


def zip_bytes(members: Mapping[str, bytes]) -> bytes:
    """An uncompressed, undated zip file, so that the same members give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member)
    return content.getvalue()


def _members(archive: Archive, kinds: str = _NUMBERS) -> Record:
    label = archive.label
    return {
        n.removesuffix(".npy"): _parse_npy(archive.open(n), label, kinds) for n in archive.names
    }


def _checkpoint_records(checkpoint: TorchFile, names: tuple[str, ...]) -> list[Record]:
    def numbers(value: Any) -> Array:
        if isinstance(value, Tensor | np.ndarray):
            value = checkpoint.array(value)
        with parsing(checkpoint.label, "PyTorch file"):
            return _numeric(value, checkpoint.label)

    root = checkpoint.root
    if isinstance(root, dict):
        root = [root]
    if isinstance(root, list | tuple) and root and all(isinstance(item, dict) for item in root):
        return [{name: numbers(item[name]) for name in names if name in item} for item in root]
    return [{UNNAMED: numbers(root)}]


def _parse_npy(stream: IO[bytes], label: str, kinds: str = _NUMBERS) -> Array:
    """Like `np.load`, but with a limit on the size, and an allow-list for pickles."""
    with parsing(label, "NumPy file"):
        version = npy.read_magic(stream)
        read_header = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
        start = stream.tell()
        header = io.BytesIO(stream.read(2**14))
        shape, fortran, dtype = read_header(header)
        stream.seek(start + header.tell())
        if dtype.hasobject:
            return _numeric(unpickle(io.BytesIO(stream.read(MAX_PICKLE_BYTES))), label)
        size = math.prod(shape) * dtype.itemsize
        check_size(size, label)
        values = np.frombuffer(read_exactly(stream, size), dtype)
        return _numeric(values.reshape(shape, order="F" if fortran else "C"), label, kinds)


def _numeric(value: Any, label: str, kinds: str = _NUMBERS) -> Array:
    if isinstance(value, int | float):
        return np.array(float(value))
    if isinstance(value, np.ndarray) and value.dtype.kind in kinds:
        return value
    # so-vits-svc saves its f0 and voicing as an array of Python objects.
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        if all(isinstance(item, int | float) for item in value.flat):
            return value.astype(np.float64)
        rows = list(value.flat)
        if len(rows) == 2 and all(isinstance(row, np.ndarray) for row in rows):
            return np.stack(rows).astype(np.float64)
    raise InputError(f"{label} holds something other than real numbers. Save a plain array.")
