"""Reading the voices that earlier releases stored as NAME.bin, .bin.adapter and .bin.json."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import sha256_of
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.tts.kokoro.adapter import STYLE_ALONE, are_usable
from voiceclone_cli.tts.kokoro.block import header_json
from voiceclone_cli.tts.voice import Metadata, Voice, checked_metadata, parse_json, read_content

_FORMAT = 1  # of the adapter's file


class _AdapterHeader(msgspec.Struct):
    format: int
    model: str = ""
    style: str = ""  # the SHA-256 of NAME.bin
    offsets: str = ""  # and of the vectors, in the order of their names


def with_companions(path: Path, style: Array, adapter: bool) -> Voice:
    """The voice of `style`, from `path`, with the metadata and the adapter stored beside it."""
    name, metadata = _find_companions(path)
    voice = Voice("kokoro", {"style": style}, metadata)
    if not adapter:
        return voice
    if (file := adapter_path(name)).exists():
        return voice | _read_adapter(file, path, style, metadata)
    if metadata.get("adapter"):
        raise InputError(
            f"{file} is missing, and {path} is another voice without it. Put it back.",
            STYLE_ALONE,
        )
    is_enrolled = (style[:, :128] == style[0, :128]).all() and style[0, :128].std() > 0
    if is_enrolled and not metadata and path.suffix == ".bin":  # presets vary from row to row
        notify(
            "poor input",
            f"{path} seems to be one file of a voice of three, and is a weaker voice alone. Copy"
            " its .adapter and .json too.",
            run_command("export NAME --for voiceclone -o DIR", to="make the three one file"),
        )
    return voice


def companions(path: Path) -> list[Path]:
    """The files beside `path` that belong to the voice in it."""
    with suppress(InputError):
        if (metadata := _metadata_beside(path)) and _describes(metadata, path):
            return [adapter_path(path), sidecar(path)]
    return []


def sidecar(path: Path) -> Path:
    return path.parent / f"{path.name}.json"


def adapter_path(path: Path) -> Path:
    return path.parent / f"{path.name}.adapter"


def _metadata_beside(path: Path) -> Metadata:
    file = sidecar(path)
    return checked_metadata(file, parse_json(file, read_content(file))) if file.is_file() else {}


def _describes(metadata: Metadata, path: Path) -> bool:
    """Whether `metadata` is that of `path`, by its SHA-256. The oldest states none, and passes."""
    stated = metadata.get("sha256")
    return stated is None or stated == sha256_of(path)


def _find_companions(path: Path) -> tuple[Path, Metadata]:
    """The path that the companions are named after, and the metadata.

    That is not `path` if NAME.bin was renamed, copied or linked.
    """
    names = list(dict.fromkeys([path, Path(os.path.realpath(path))]))
    for name in names:
        if (metadata := _metadata_beside(name)) and _describes(metadata, path):
            return name, metadata
    for other in (file for name in names for file in sorted(name.parent.glob("*.bin.json"))):
        with suppress(InputError):  # a damaged file of another voice
            metadata = _metadata_beside(name := other.with_suffix(""))
            if "sha256" in metadata and _describes(metadata, path):
                return name, metadata
    return next((name for name in names if adapter_path(name).exists()), path), {}


def _read_adapter(file: Path, voice_path: Path, style: Array, metadata: Metadata) -> Tensors:
    content = read_content(file)
    try:
        header = msgspec.json.decode(header_json(content), type=_AdapterHeader)
        if header.format > _FORMAT:
            raise InputError(f"{file} was written by a newer voiceclone. Upgrade voiceclone.")
        found = safetensors.numpy.load(content)
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{file} is not a whole adapter. Enroll it again.", STYLE_ALONE) from error
    if not are_usable(found) or header.offsets != _digest(found):
        raise InputError(
            f"{file} is damaged: its numbers have changed. Enroll it again.", STYLE_ALONE
        )
    is_of_style = header.model == "kokoro" and header.style == _digest({"style": style})
    if not is_of_style or metadata.get("adapter", header.offsets) != header.offsets:
        raise InputError(
            f"{file} was fitted for another voice than {voice_path}. Enroll it again.", STYLE_ALONE
        )
    return found


def _digest(tensors: Tensors) -> str:
    content = b"".join(np.asarray(tensors[name], "<f4").tobytes() for name in sorted(tensors))
    return hashlib.sha256(content).hexdigest()
