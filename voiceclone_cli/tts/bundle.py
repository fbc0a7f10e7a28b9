"""What an exporter is given, and what it returns."""

import json
import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.tts.model import Model
from voiceclone_cli.tts.voice import Voice

_LONGEST_ASCII_NAME = 64


@dataclass(frozen=True)
class Export:
    """A request to write one voice for another program."""

    name: str
    voice: Voice
    language: str
    folder: Path
    model: Callable[[], Model]  # the voice's model, which is downloaded if need be
    model_file: Callable[[str], Path]  # one file of it, by its name on the hub, without the rest
    chosen_model: str | None = None  # the name or the path that the user gave
    quantized: bool = False

    def quoted(self, file: str = "") -> str:
        """The path of an exported file, as a string in Python's or JavaScript's source."""
        return quoted((self.folder / file).as_posix())


@dataclass(frozen=True)
class Bundle:
    """The files of an export, and how to use them."""

    name: str  # of the voice, in the target
    files: dict[str, bytes]
    usage: str  # a program, or shell commands, that speak with them
    notes: Sequence[str] = ()  # what else the user should know of this target
    copied: Sequence[Path] = ()  # the model's files, if the bundle has a copy of the model
    is_quantized: bool = False
    marks_audio: bool = False  # whether the target tags its speech as synthetic
    voice_files: str = ""  # a pattern for other voices in the folder that would use this model


def ascii_name(name: str) -> str:
    """`name` cut down to 64 ASCII letters, digits, _ and -."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w-]+", "_", letters).strip("_")[:_LONGEST_ASCII_NAME] or "voice"


def with_checksum(short: str, name: str) -> str:
    """`short` as a stand-in for `name`. If they differ, its ending keeps it from another name's."""
    checksum = zlib.crc32(unicodedata.normalize("NFC", name).encode())
    return short if short == name else f"{short}_{checksum >> 8:06x}"


def quoted(text: str) -> str:
    """A string literal that Python and JavaScript read alike."""
    return json.dumps(text, ensure_ascii=False)
