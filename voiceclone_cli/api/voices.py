"""Which voices there are to speak in."""

from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.config import ConfigLike, load_config
from voiceclone_cli.files import PathLike
from voiceclone_cli.tts.library import Library


@dataclass(frozen=True)
class Listed:
    name: str
    model: str
    language: str
    adapted: bool
    file: Path | None  # None for a preset


@dataclass(frozen=True)
class Listing:
    voices: list[Listed]


def voices(
    folder: PathLike = ".", *, model: PathLike | None = None, config: ConfigLike = None
) -> Listing:
    """The voice files in `folder`, then the presets of `model` or of every installed model."""
    entries = Library(Path(folder), model, load_config(config)).entries()
    return Listing([Listed(e.name, e.model, e.language, e.adapted, e.file) for e in entries])
