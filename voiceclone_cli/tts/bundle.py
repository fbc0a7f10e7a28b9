"""What goes into an export, and what comes out."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.tts.model import Model
from voiceclone_cli.tts.voice import Voice


@dataclass(frozen=True)
class Export:
    name: str
    voice: Voice
    language: str
    folder: Path
    model: Callable[[], Model]  # fetched only for a target that gets a copy

    def quoted(self, file: str = "") -> str:
        """A file's path as a string in Python's or JavaScript's source."""
        return quoted((self.folder / file).as_posix())


@dataclass(frozen=True)
class Bundle:
    name: str  # of the voice, in the target
    files: dict[str, bytes]
    usage: str
    has_model: bool = False
    is_own: bool = False  # a whole voice, in voiceclone's own format
    notes: Sequence[str] = ()  # what the user should know of this target
    voice_files: str = ""  # a pattern for other voices in the folder that would use this model


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
