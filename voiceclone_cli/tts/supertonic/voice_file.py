"""Supertonic's voice files: the makers' JSON, with our metadata inside theirs."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array
from voiceclone_cli.tts.voice import (
    Voice,
    checked_metadata,
    parse_json,
    read_content,
    stamped,
    storable,
)

STYLE_SHAPES = {"style_ttl": (1, 50, 256), "style_dp": (1, 8, 16)}

_LARGEST = float(np.finfo(np.float32).max)
_REMEDY = "Give a Supertonic preset, or a voice that was enrolled for Supertonic."


def is_voice_file(path: Path) -> bool:
    return b'"style_ttl"' in read_content(path)


def read_voice(path: Path) -> Voice:
    document = parse_json(path, read_content(path))
    makers, metadata = document.get("metadata"), {}
    if isinstance(makers, dict) and "voiceclone" in makers:  # first: a newer format may differ
        metadata = checked_metadata(path, makers["voiceclone"])
    styles = {name: _style(path, name, document.get(name)) for name in STYLE_SHAPES}
    return Voice("supertonic", styles, metadata)


def voice_bytes(voice: Voice) -> bytes:
    document = style_entries(voice) | {"metadata": {"voiceclone": stamped(voice.metadata)}}
    return json.dumps(document).encode()


def style_entries(voice: Mapping[str, Array]) -> dict[str, Any]:
    """All that the makers' runtimes read of a voice file."""
    return {
        name: {"data": storable(voice[name], shape).tolist(), "dims": shape, "type": "float32"}
        for name, shape in STYLE_SHAPES.items()
    }


def _style(path: Path, name: str, entry: Any) -> Array:
    shape = STYLE_SHAPES[name]
    if not isinstance(entry, dict) or "data" not in entry:
        raise InputError(f"{path} has no `{name}` with `data` in it. {_REMEDY}")
    if entry.get("dims") != list(shape):
        raise InputError(f"{path}: the `dims` of `{name}` must be {list(shape)}. {_REMEDY}")

    # As objects, so that NumPy neither reads "1" or true as a number nor trips on ragged rows.
    values = np.array(entry["data"], dtype=object)
    if values.shape not in (shape, shape[1:], (math.prod(shape),)):
        raise InputError(f"{path}: the `data` of `{name}` does not match its `dims`. {_REMEDY}")
    if not all(type(value) in (int, float) and abs(value) <= _LARGEST for value in values.flat):
        raise InputError(f"{path}: `{name}` holds a value that is not a finite number. {_REMEDY}")
    return values.astype(np.float32).reshape(shape)
