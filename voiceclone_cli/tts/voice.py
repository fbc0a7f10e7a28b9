"""A voice, and what the voice files of all models have in common."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import read_bytes
from voiceclone_cli.base.names import shell_line
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.formats.model_file import refuse_lfs_pointer
from voiceclone_cli.tts.places import key_for

Metadata = dict[str, Any]  # how the voice was made

FORMAT = 1  # of our metadata
MOST_BYTES = 8 << 20  # real voice files hold 0.3 to 0.7 MB
ADAPTER_ENDING = ".adapter.safetensors"  # of an exported adapter, which is no voice by itself


@dataclass(frozen=True, eq=False)
class Voice(Mapping[str, Array]):
    """The float32 tensors that a model of one family speaks with, by name."""

    family: str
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


def is_finished(voice: Voice) -> bool:
    return bool(voice.metadata.get("finished", True))


def tell_if_unfinished(path: Path, voice: Voice) -> None:
    if not is_finished(voice):
        notify(
            "unfinished",
            f"{path} is unfinished, so it is not yet like the person.",
            run_command(
                f"enroll RECORDING -o {shell_line(path)} --resume",
                to="finish it with the same recording and options",
            ),
        )


def read_content(path: Path) -> bytes:
    """The bytes of a voice file, up to `MOST_BYTES`."""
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
    """`style` as little-endian float32. Refuses one that could not be read back."""
    if style.shape != shape or not np.isfinite(style).all():
        raise VoicecloneError(f"The voice was not saved: it is not {list(shape)} finite numbers.")
    return style.astype("<f4")


def checked_metadata(path: Path, metadata: Any) -> Metadata:
    """`metadata`, if its format is one that this release reads."""
    number = metadata.get("format") if isinstance(metadata, dict) else None
    if type(number) is not int or number < 1:
        raise InputError(
            f"{path} holds voiceclone metadata without a valid `format` number. Remove the"
            " metadata, or enroll the voice anew."
        )
    if number > FORMAT:
        raise InputError(
            f"{path} was written by a newer voiceclone (format {number}; this one reads up to"
            f" {FORMAT}). Upgrade voiceclone."
        )
    return metadata
