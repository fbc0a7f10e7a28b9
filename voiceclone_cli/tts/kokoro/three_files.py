"""Reading the voices that earlier releases stored as NAME.bin, .bin.adapter and .bin.json."""

import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.tts.kokoro.adapter import are_usable
from voiceclone_cli.tts.kokoro.block import stated_in
from voiceclone_cli.tts.voice import (
    Metadata,
    Voice,
    adapter_path,
    describes,
    read_content,
    sidecar,
    sidecar_metadata,
)

logger = logging.getLogger(__name__)

_FORMAT = 1  # of the adapter's file
_REMEDY = "Enroll the voice again, or play the style alone with --no-adapter."


class _AdapterHeader(msgspec.Struct):
    format: int
    model: str = ""
    style: str = ""  # the SHA-256 of NAME.bin
    offsets: str = ""  # and of the vectors, in the order of their names


def with_companions(path: Path, style: Array, adapter: bool) -> Voice:
    """The `style` that `path` holds, with the metadata and the adapter that were stored for it."""
    name, metadata = _find_set(path)
    voice = Voice("kokoro", {"style": style}, metadata)
    if not adapter:
        return voice
    if (file := adapter_path(name)).exists():
        return voice | _read_adapter(file, path, style, metadata)
    if metadata.get("adapter"):
        raise InputError(
            f"{file} is missing, and {path} is another voice without it. Put it back, or play the"
            " style alone with --no-adapter."
        )
    is_enrolled = (style[:, :128] == style[0, :128]).all() and style[0, :128].std() > 0
    if is_enrolled and not metadata and path.suffix == ".bin":  # presets vary from row to row
        logger.warning(
            "%s seems to be one file of a voice of three, and is a weaker voice alone. Copy its"
            " .adapter and .json too, or make it one file with `export --for voiceclone`.",
            path,
        )
    return voice


def companions(path: Path) -> list[Path]:
    """The files beside `path` that belong to the voice in it."""
    with suppress(InputError):
        if (metadata := sidecar_metadata(path)) and describes(metadata, path):
            return [adapter_path(path), sidecar(path)]
    return []


def _find_set(path: Path) -> tuple[Path, Metadata]:
    """The name that the companions go by, also if NAME.bin was renamed, copied or linked."""
    names = list(dict.fromkeys([path, Path(os.path.realpath(path))]))
    for name in names:
        if (metadata := sidecar_metadata(name)) and describes(metadata, path):
            return name, metadata
    for other in (file for name in names for file in sorted(name.parent.glob("*.bin.json"))):
        with suppress(InputError):  # another voice's fault
            metadata = sidecar_metadata(name := other.with_suffix(""))
            if "sha256" in metadata and describes(metadata, path):
                return name, metadata
    return next((name for name in names if adapter_path(name).exists()), path), {}


def _read_adapter(file: Path, voice_path: Path, style: Array, metadata: Metadata) -> Tensors:
    content = read_content(file)
    try:
        header = msgspec.json.decode(stated_in(content), type=_AdapterHeader)
        if header.format > _FORMAT:
            raise InputError(f"{file} was written by a newer voiceclone. Upgrade voiceclone.")
        found = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{file} is not a whole adapter. {_REMEDY}") from error
    if not are_usable(found) or header.offsets != _digest(found):
        raise InputError(f"{file} is damaged: its numbers have changed. {_REMEDY}")
    is_of_style = header.model == "kokoro" and header.style == _digest({"style": style})
    if not is_of_style or metadata.get("adapter", header.offsets) != header.offsets:
        raise InputError(f"{file} was fitted for another voice than {voice_path}. {_REMEDY}")
    return found


def _digest(tensors: Tensors) -> str:
    content = b"".join(np.asarray(tensors[name], "<f4").tobytes() for name in sorted(tensors))
    return hashlib.sha256(content).hexdigest()
