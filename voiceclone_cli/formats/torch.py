"""What `torch.save` writes, read without PyTorch: the zip container and the legacy one."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import IO, Any

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.bounded import (
    MAX_BYTES,
    Archive,
    check_size,
    first_bytes,
    parsing,
    read_exactly,
)
from voiceclone_cli.formats.pickle import unpickle

MAX_PICKLE_BYTES = 32 * 2**20  # names and shapes only; the values lie outside the pickle

_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C.to_bytes(10, "little")
_KIND = "PyTorch file"
BFLOAT16 = np.dtype("<u2")  # NumPy has no such type, and PyTorch stores nothing else as this one
_STORAGE_TYPES = {
    "torch.DoubleStorage": np.dtype("<f8"),
    "torch.FloatStorage": np.dtype("<f4"),
    "torch.HalfStorage": np.dtype("<f2"),
    "torch.BFloat16Storage": BFLOAT16,
    "torch.ComplexFloatStorage": np.dtype("<c8"),
    "torch.LongStorage": np.dtype("<i8"),
    "torch.IntStorage": np.dtype("<i4"),
    "torch.ShortStorage": np.dtype("<i2"),
    "torch.CharStorage": np.dtype("i1"),
    "torch.ByteStorage": np.dtype("u1"),
    "torch.BoolStorage": np.dtype("?"),
}


@dataclass(frozen=True)
class _Storage:
    key: str
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class Tensor:
    """Where a tensor's values are. They are read on demand, since few of a checkpoint's are."""

    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def widened(values: Array) -> Array:
    """Convert bfloat16 to float32. Other types pass unchanged."""
    return (values.astype(np.uint32) << 16).view(np.float32) if values.dtype == BFLOAT16 else values


class TorchFile:
    """A PyTorch file. `root` is the saved object; `array` reads its tensors from the stream."""

    def __init__(self, stream: IO[bytes], label: str, limit: int = MAX_BYTES) -> None:
        self.label, self._limit = label, limit
        self._types: dict[str, np.dtype[Any]] = {}
        self._values = self._bytes = 0
        with parsing(label, _KIND):
            zipped = Archive.recognises(first_bytes(stream))
            self.root, read = self._open_zip(stream) if zipped else self._open_legacy(stream)
        self._storage = cache(read)

    @staticmethod
    def recognises(stream: IO[bytes], label: str) -> bool:
        head = first_bytes(stream)
        if Archive.recognises(head):
            return _pickle_name(Archive(stream, label)) is not None
        return head.startswith(b"\x80") and _LEGACY_MAGIC in head

    def array(self, tensor: Tensor | Array) -> Array:
        """The values, read-only. A NumPy array that was saved in a tensor's place is returned."""
        self._values += math.prod(tensor.shape)
        if self._values > (most := self._limit // 4):
            raise InputError(
                f"{self.label} claims over {most:,} values, which is the limit. Check that"
                " it is the right file."
            )
        if not isinstance(tensor, Tensor):
            return tensor
        with parsing(self.label, _KIND):
            values = np.frombuffer(self._storage(tensor.storage.key), tensor.storage.dtype)
            steps = list(zip(tensor.shape, tensor.strides, strict=True))
            last = tensor.offset + sum((size - 1) * stride for size, stride in steps)
            if all(tensor.shape) and last >= len(values):
                raise ValueError("a tensor is larger than its storage")
            strides = [stride * values.itemsize for stride in tensor.strides]
            view = np.lib.stride_tricks.as_strided(
                values[tensor.offset :], tensor.shape, strides, writeable=False
            )
            return widened(view)

    def _open_zip(self, stream: IO[bytes]) -> tuple[Any, Callable[[str], bytes]]:
        archive = Archive(stream, self.label, self._limit)
        folder = record_folder(archive)
        name, order = f"{folder}data.pkl", f"{folder}byteorder"
        if order in archive.names and archive.open(order).getvalue() != b"little":
            raise ValueError("it holds big-endian tensors")
        pickle = archive.open(name)
        check_size(pickle.getbuffer().nbytes, f"{self.label}: {name}", MAX_PICKLE_BYTES)
        return self._unpickle(pickle), lambda key: archive.open(f"{folder}data/{key}").getvalue()

    def _open_legacy(self, stream: IO[bytes]) -> tuple[Any, Callable[[str], bytes]]:
        """Five pickles (magic, version, platform, object, storage keys), then each storage."""
        pickles = io.BytesIO(stream.read(MAX_PICKLE_BYTES))
        *_, root, keys = (self._unpickle(pickles) for _ in range(5))
        places, position = {}, pickles.tell()
        for key in keys:
            stream.seek(position)
            count = int.from_bytes(read_exactly(stream, 8), "little")
            size = count * self._types[_text(key)].itemsize
            places[key] = position + 8, size
            position += 8 + size

        def read(key: str) -> bytes:
            start, size = places[key]
            self._bytes += size
            check_size(self._bytes, self.label, self._limit)
            stream.seek(start)
            return read_exactly(stream, size)

        return root, read

    def _unpickle(self, stream: IO[bytes]) -> Any:
        builders = {
            "torch._utils._rebuild_tensor_v2": _tensor,
            "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
        }
        return unpickle(stream, _STORAGE_TYPES | builders, self._note_storage)

    def _note_storage(self, reference: Any) -> _Storage:
        _, dtype, key, *_ = reference  # then the device, which does not matter here, and the size
        if not isinstance(dtype, np.dtype) or dtype.hasobject:
            raise ValueError("it holds a tensor of an unknown type")
        self._types[_text(key)] = dtype
        return _Storage(key, dtype)


def record_folder(archive: Archive) -> str:
    """The one folder in the zip, with its slash. `torch.save` names it after the file."""
    if (name := _pickle_name(archive)) is None:
        raise ValueError("it has no data.pkl")
    return name.removesuffix("data.pkl")


def _pickle_name(archive: Archive) -> str | None:
    return next((name for name in archive.names if name.partition("/")[2] == "data.pkl"), None)


def _text(key: object) -> str:
    if not isinstance(key, str):
        raise TypeError("a storage has no name")
    return key


def _tensor(storage: object, offset: int, shape: Any, strides: Any, *_: object) -> Tensor:
    if not (
        isinstance(storage, _Storage)
        and len(shape) == len(strides) <= 8
        and all(type(n) is int and 0 <= n < 2**48 for n in (offset, *shape, *strides))
    ):
        raise ValueError("a tensor has an impossible shape")
    return Tensor(storage, offset, tuple(shape), tuple(strides))
