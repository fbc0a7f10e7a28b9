"""Writing the zip files that `torch.load` reads, without PyTorch."""

import io
import math
import pickle
import struct
from collections.abc import Mapping

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.arrays import zip_bytes
from voiceclone_cli.formats.bounded import Archive, parsing
from voiceclone_cli.formats.torch import Tensor, record_folder


def torch_bytes(array: Array) -> bytes:
    """One float32 tensor, as `torch.save` writes it.

    The pickle is spelled out, since `pickle` would import the classes that it names.
    """
    array = array.astype("<f4", order="C")
    strides = [math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim)]
    storage = _tuple(
        _text("storage"),
        _global("torch", "FloatStorage"),
        _text("0"),
        _text("cpu"),
        _int(array.size),
    )
    tensor = _call(
        _global("torch._utils", "_rebuild_tensor_v2"),
        storage + pickle.BINPERSID,
        _int(0),  # the offset into the storage
        _tuple(*map(_int, array.shape)),
        _tuple(*map(_int, strides)),
        pickle.NEWFALSE,  # requires_grad
        _call(_global("collections", "OrderedDict")),  # backward hooks
    )
    members = {
        "data.pkl": pickle.PROTO + b"\x02" + tensor + pickle.STOP,
        "byteorder": b"little",
        "data/0": array.tobytes(),
        "version": b"3\n",
    }
    return zip_bytes({f"archive/{name}": content for name, content in members.items()})


def with_offsets(
    content: bytes, label: str, offsets: Mapping[Tensor, Array], records: Mapping[str, bytes]
) -> bytes:
    """A copy of a checkpoint, with `offsets` added to some of its vectors, and with new `records`.

    Only those values change. The pickle is copied as it is, and PyTorch ignores unknown records.
    """
    archive = Archive(io.BytesIO(content), label)
    members = {name: archive.open(name).getvalue() for name in archive.names}
    with parsing(label, "PyTorch file"):
        folder = record_folder(archive)
        for tensor, offset in offsets.items():
            name, [stride] = f"{folder}data/{tensor.storage.key}", tensor.strides
            values = np.frombuffer(members[name], tensor.storage.dtype).copy()
            values[tensor.offset + stride * np.arange(len(offset))] += offset
            members[name] = values.tobytes()
    return zip_bytes(members | {folder + name: record for name, record in records.items()})


def _global(module: str, name: str) -> bytes:
    return pickle.GLOBAL + f"{module}\n{name}\n".encode()


def _call(function: bytes, *arguments: bytes) -> bytes:
    return function + _tuple(*arguments) + pickle.REDUCE


def _tuple(*items: bytes) -> bytes:
    return pickle.MARK + b"".join(items) + pickle.TUPLE


def _text(text: str) -> bytes:
    return pickle.BINUNICODE + struct.pack("<I", len(text)) + text.encode("ascii")


def _int(number: int) -> bytes:
    return pickle.BININT + struct.pack("<i", number)
