"""Kokoro voices as other tools save them: .pt, .npy, .safetensors, and packs of named voices."""

import re
from pathlib import Path

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.arrays import UNNAMED, holds_arrays, read_arrays
from voiceclone_cli.formats.bounded import check_size
from voiceclone_cli.formats.safetensors import is_safetensors, read_safetensors
from voiceclone_cli.tts.kokoro.block import ROW_BYTES, STYLE_BYTES, has_block
from voiceclone_cli.tts.voice import read_content

ROW_COUNTS = (510, 511, 512)  # older voices have a row or two more, which no text reaches

_MOST_VOICES = 256  # kokoro-onnx's pack has 54, in 28 MB
_MOST_BYTES = 160 << 20  # on disk, and unpacked
_NAME = re.compile(r"[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{1,255}")  # safe to print
_PLACEHOLDERS = (UNNAMED, "arr_0", "voice")  # what NumPy and mlx-audio call a file's only array
_WIDTH = 256
_REMEDY = "Give a Kokoro preset, or a voice that was enrolled for Kokoro."


def is_container(path: Path) -> bool:
    return holds_arrays(path) or is_safetensors(path)


def read_styles(path: Path) -> dict[str, Array]:
    """The styles in a file, as float32 [510, 256]. An unnamed one is named after the file."""
    if not is_container(path):
        return {path.stem: _style(_raw(path), str(path))}
    check_size(path.stat().st_size, str(path), _MOST_BYTES)
    if holds_arrays(path):
        arrays = read_arrays(path, _MOST_VOICES, _MOST_BYTES)
    else:
        arrays = read_safetensors(path, _MOST_VOICES)
    if not arrays:
        raise InputError(f"{path} holds no voice. {_REMEDY}")
    if len(arrays) == 1 and (name := next(iter(arrays))) in _PLACEHOLDERS:
        return {path.stem: _style(arrays[name], str(path))}
    if odd := [name for name in arrays if not _NAME.fullmatch(name)]:
        raise InputError(
            f"{path} calls a voice {odd[0][:40]!r}. Give it a name of 1 to 255 visible characters."
        )
    return {name: _style(array, f"{path}: '{name}'") for name, array in arrays.items()}


def _raw(path: Path) -> Array:
    content, row = read_content(path), ROW_BYTES
    if has_block(content):
        content = content[:STYLE_BYTES]
    if len(content) % row or len(content) // row not in ROW_COUNTS:
        raise InputError(
            f"{path} has {len(content):,} bytes, and a Kokoro voice has {ROW_COUNTS[0] * row:,}."
            f" {_REMEDY}"
        )
    return np.frombuffer(content, "<f4").reshape(-1, _WIDTH)


def _style(array: Array, label: str) -> Array:
    rows = array.squeeze()
    if rows.shape not in [(count, _WIDTH) for count in ROW_COUNTS] or rows.dtype.kind in "iubc":
        raise InputError(
            f"{label} holds {array.dtype} {list(array.shape)}, and a Kokoro voice is float32"
            f" [510, 1, 256]. {_REMEDY}"
        )
    with np.errstate(over="ignore", invalid="ignore"):
        style = rows[: ROW_COUNTS[0]].astype(np.float32, order="C")
    if not np.isfinite(style).all():
        raise InputError(f"{label} holds a value that is not a finite number. {_REMEDY}")
    return style
