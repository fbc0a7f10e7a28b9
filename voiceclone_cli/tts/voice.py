"""A voice, and what the voice files of all models have in common."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.input import read_bytes
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.formats.arrays import holds_arrays
from voiceclone_cli.formats.model_file import refuse_lfs_pointer
from voiceclone_cli.formats.safetensors import is_safetensors
from voiceclone_cli.tts.kokoro.block import has_block, read_block
from voiceclone_cli.tts.places import key_for

Family = Literal["supertonic", "kokoro"]
Metadata = dict[str, Any]  # how the voice was made; empty for a preset

FORMAT = 1  # of our metadata
MOST_BYTES = 8 << 20  # real voice files hold 0.3 to 0.5 MB
KOKORO_SUFFIXES = (".bin", ".pt", ".pth", ".npy", ".npz", ".safetensors")  # ours, then others'
KOKORO_ROWS = (510, 511, 512)  # older voices have a row or two more, which no text reaches


@dataclass(frozen=True, eq=False)
class Voice(Mapping[str, Array]):
    """The float32 tensors that a model of one family speaks with, by name."""

    family: Family
    tensors: Tensors
    metadata: Metadata = field(default_factory=dict)

    def __getitem__(self, name: str) -> Array:
        return self.tensors[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.tensors)

    def __len__(self) -> int:
        return len(self.tensors)

    def __or__(self, changed: Mapping[str, Array]) -> "Voice":
        return replace(self, tensors={**self, **changed})

    @property
    def digest(self) -> str:
        return hashlib.sha256(b"".join(self[name].tobytes() for name in sorted(self))).hexdigest()


def family_of(path: Path) -> Family | None:
    """Told by content. The suffix only chooses the reader that will explain a damaged file."""
    if holds_arrays(path) or is_safetensors(path):
        return "kokoro"
    content = read_content(path)
    if has_block(content):
        return "kokoro"
    if b'"style_ttl"' in content:
        return "supertonic"
    is_raw = len(content) in [rows * 256 * 4 for rows in KOKORO_ROWS]
    return "kokoro" if is_raw or path.suffix.lower() in KOKORO_SUFFIXES else None


def is_one_file(path: Path) -> bool:
    """Whether this is a Kokoro voice that holds its own adapter and metadata."""
    return not (holds_arrays(path) or is_safetensors(path)) and has_block(read_content(path))


def unfinished_note(path: Path, voice: Voice) -> str | None:
    if voice.metadata.get("finished", True):
        return None
    return (
        f"{path} is unfinished, so it is not yet like the person. To finish it, repeat its command"
        f" with --resume: voiceclone enroll RECORDING -o {path} --resume"
    )


def stored_metadata(path: Path) -> Metadata:
    """The metadata of a voice file of either kind."""
    if os.path.isfile(path) and is_one_file(path):
        return understood(path, read_block(path, read_content(path))[1])
    if sidecar(path).is_file():
        return sidecar_metadata(path)
    try:
        document = parse_json(path, read_content(path))
    except InputError:
        return {}  # a Kokoro preset, or a bad file that the model's reader will explain
    return embedded_metadata(path, document)


def refuse_other_model(path: Path, metadata: Metadata, name: str) -> None:
    if (made_for := metadata.get("model", name)) != name:
        raise InputError(
            f"{path} was made for {made_for}, and would be gibberish in {name}. Use --model"
            f" {made_for}, or enroll the voice again for {name}."
        )


def read_content(path: Path) -> bytes:
    content = read_bytes(path, MOST_BYTES)
    refuse_lfs_pointer(path, content)
    return content


def parse_json(path: Path, content: bytes) -> dict[str, Any]:
    remedy = "Copy it again, or enroll the voice anew."
    try:
        document = json.loads(content)
    except RecursionError as error:
        raise InputError(f"{path} is nested too deeply for a voice file. {remedy}") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}). {remedy}") from error
    if not isinstance(document, dict):
        raise InputError(f"{path} does not hold a JSON object. {remedy}")
    return document


def sidecar(path: Path) -> Path:
    """Where the metadata goes when the voice's own format has no room for it."""
    return path.parent / f"{path.name}.json"


def adapter_path(path: Path) -> Path:
    return path.parent / f"{path.name}.adapter"


def sidecar_metadata(path: Path) -> Metadata:
    beside = sidecar(path)
    if not beside.is_file():
        return {}
    return understood(beside, parse_json(beside, read_content(beside)))


def describes(metadata: Metadata, path: Path) -> bool:
    """False for a sidecar that names another file's digest. The first release's names none."""
    stated = metadata.get("sha256")
    return stated is None or stated == hashlib.sha256(read_content(path)).hexdigest()


def embedded_metadata(path: Path, document: dict[str, Any]) -> Metadata:
    makers = document.get("metadata")
    if not isinstance(makers, dict) or "voiceclone" not in makers:
        return {}
    return understood(path, makers["voiceclone"])


def stamped(metadata: Metadata) -> Metadata:
    """`metadata` as it is stored: with our format number, and with no path of this machine.

    NaN becomes null, since other JSON readers refuse it.
    """
    stored = {**metadata, "format": FORMAT}
    if re.search(r"[/\\]", source := str(stored.get("model_source"))):
        del stored["model_source"]
        stored["model_key"] = key_for(source)
    return json.loads(json.dumps(stored), parse_constant=lambda _: None)


def storable(style: Array, shape: tuple[int, ...]) -> Array:
    """Keep a style that could not be read back from replacing a good file."""
    if style.shape != shape or not np.isfinite(style).all():
        raise VoicecloneError(f"The voice was not saved: it is not {list(shape)} finite numbers.")
    return style.astype("<f4")


def understood(path: Path, metadata: Any) -> Metadata:
    number = metadata.get("format") if isinstance(metadata, dict) else None
    if type(number) is not int or number < 1:
        raise InputError(
            f"{path} holds voiceclone metadata without a valid `format` number. Remove the"
            " metadata and name the model with --model, or enroll the voice anew."
        )
    if number > FORMAT:
        raise InputError(
            f"{path} was written by a newer voiceclone (format {number}; this one reads up to"
            f" {FORMAT}). Upgrade voiceclone."
        )
    return metadata
