"""One float32 tensor as `torch.save` would write it, without PyTorch."""

import math
import pickle
import struct

from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.arrays import zip_bytes


def torch_bytes(array: Array) -> bytes:
    """The pickle is spelled out, since `pickle` would import the classes that it names."""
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
