"""Which voices there are to speak in."""

from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.settings import ConfigLike, load_config
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.tts.library import Library


@dataclass(frozen=True)
class Listed:
    name: str
    model: str
    language: str
    adapted: bool
    file: Path | None  # None for a preset
    finished: bool  # False if its enrollment was stopped


@dataclass(frozen=True)
class Listing:
    voices: list[Listed]


def voices(
    folder: PathLike = ".",
    *,
    model: PathLike | None = None,
    presets: PathLike | None = None,
    config: ConfigLike = None,
    threads: int | None = None,
) -> Listing:
    """The voice files in `folder`, then the presets of `model` or of every installed model."""
    settings = load_config(config)
    with using_threads(threads or settings.threads):
        found = Library(Path(folder), model, settings, Path(presets) if presets else None).entries()
    return Listing(
        [Listed(e.name, e.model, e.language, e.adapted, e.file, e.finished) for e in found]
    )
