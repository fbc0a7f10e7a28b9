"""The safetensors block that follows the style in a Kokoro voice, with its adapter and metadata.

It fills whole rows of the style's width, so Kokoro's runtimes read the file as a voice with more
rows than any text reaches.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import msgspec
import safetensors.numpy

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Tensors

FORMAT = 1
ROW_BYTES = 256 * 4
STYLE_BYTES = 510 * ROW_BYTES
# Some older presets have 511 or 512 rows, and a damaged block must not be mistaken for those.
_LEAST_BYTES = 3 * ROW_BYTES
_KEY = "voiceclone"


class _Header(msgspec.Struct):
    format: int
    sha256: str = ""  # of the style, the offsets and the metadata
    metadata: dict[str, Any] = {}


def has_block(content: bytes) -> bool:
    """Whether the style is followed by a small 64-bit length, and then by JSON."""
    return content[STYLE_BYTES + 4 : STYLE_BYTES + 10] == b'\0\0\0\0{"'


def with_block(style: bytes, offsets: Tensors, metadata: dict[str, Any]) -> bytes:
    """A whole voice file. The block's header is padded with spaces to fill its last row."""
    header = _Header(FORMAT, _digest(style, offsets, metadata), metadata)
    block = safetensors.numpy.save(offsets, {_KEY: json.dumps(msgspec.to_builtins(header))})
    end = _header_end(block)
    spaces = max(-len(block) % ROW_BYTES, _LEAST_BYTES - len(block))
    length = (end - 8 + spaces).to_bytes(8, "little")
    return style + length + block[8:end] + b" " * spaces + block[end:]


def read_block(path: Path, content: bytes) -> tuple[Tensors, dict[str, Any]]:
    """The adapter's offsets and the metadata, from the whole file's `content`."""
    style, block = content[:STYLE_BYTES], content[STYLE_BYTES:]
    remedy = "Copy it again, or enroll the voice anew."
    try:
        header = msgspec.json.decode(header_json(block), type=_Header)
        if header.format > FORMAT:
            raise InputError(f"{path} was written by a newer voiceclone. Upgrade voiceclone.")
        offsets = safetensors.numpy.load(block)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is cut short or damaged. {remedy}") from error
    if header.sha256 != _digest(style, offsets, header.metadata):
        raise InputError(f"{path} is damaged: its content has changed. {remedy}")
    return offsets, header.metadata


def header_json(block: bytes) -> str:
    """Our entry in the block's metadata. The library reads metadata only from a whole file."""
    return json.loads(block[8 : _header_end(block)])["__metadata__"][_KEY]


def _header_end(block: bytes) -> int:
    return 8 + int.from_bytes(block[:8], "little")


def _digest(style: bytes, offsets: Tensors, metadata: dict[str, Any]) -> str:
    digest = hashlib.sha256(style + json.dumps(metadata, sort_keys=True).encode())
    for name, offset in sorted(offsets.items()):
        digest.update(name.encode() + offset.tobytes())
    return digest.hexdigest()
