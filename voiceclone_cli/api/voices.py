"""Which voices there are to speak in."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.speech.library import Library, Listed
from voiceclone_cli.speech.voices import Voices


@dataclass(frozen=True)
class VoicesOptions(Options):
    folder: PathLike = "."
    _: KW_ONLY
    model: PathLike | None = None
    presets: PathLike | None = None


@dataclass(frozen=True)
class Listing:
    voices: list[Listed]


@command(VoicesOptions)
def voices(options: VoicesOptions) -> Listing:
    """The voice files in `folder`, then the presets of `model` or of every installed model."""
    resolver = Voices(options.settings, options.model, options.presets)
    with using_threads(options.settings.threads):
        return Listing(Library(resolver, Path(options.folder)).entries())
