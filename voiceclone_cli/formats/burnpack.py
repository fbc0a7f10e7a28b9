"""Burnpack (.bpk), the tensor file of Rust's Burn: a header, a CBOR index, then the values."""

import struct
from typing import Annotated

import cbor2
import msgspec
import numpy as np
from numpy.typing import DTypeLike

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.bounded import check_size, parsing
from voiceclone_cli.formats.torch import BFLOAT16, widened

MAGIC = b"NRUB"
VERSION = 1
ALIGNMENT = 256
MAX_INDEX_BYTES = 2**20  # the released vocoder's 293 tensors take about 30 kB

_HEADER = struct.Struct("<4sHI")  # magic, version, length of the index
_TYPES: dict[str, DTypeLike] = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": BFLOAT16}
_Size = Annotated[int, msgspec.Meta(ge=0)]


class _TensorInfo(msgspec.Struct):
    dtype: str
    shape: Annotated[list[_Size], msgspec.Meta(max_length=8)]
    data_offsets: tuple[_Size, _Size]


class _Index(msgspec.Struct):
    tensors: dict[str, _TensorInfo]


def parse_burnpack(content: bytes, label: str) -> dict[str, Array]:
    """The floating-point tensors, by name."""
    with parsing(label, "Burnpack file"):
        _, version, length = _HEADER.unpack_from(content)
        if version != VERSION:
            raise InputError(
                f"{label} is Burnpack version {version}, and voiceclone reads version {VERSION}."
                " Use the model's .ckpt or .onnx file."
            )
        check_size(length, f"The index of {label}", MAX_INDEX_BYTES)
        end = _HEADER.size + length
        try:
            index = msgspec.convert(cbor2.loads(content[_HEADER.size : end]), _Index)
        except (cbor2.CBORError, msgspec.ValidationError) as error:
            raise ValueError(f"its index is unreadable: {error}") from error

        data = memoryview(content)[end + -end % ALIGNMENT :]
        entries = {name: entry for name, entry in index.tensors.items() if entry.dtype in _TYPES}
        pieces = {name: data[slice(*entry.data_offsets)] for name, entry in entries.items()}
        if sum(map(len, pieces.values())) > len(data):
            raise ValueError("its tensors overlap")
        return {
            name: widened(np.frombuffer(pieces[name], _TYPES[entry.dtype]).reshape(entry.shape))
            for name, entry in entries.items()
        }
