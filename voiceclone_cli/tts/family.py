"""Model families. Each is a folder of this package, and one `Family` object in its `family.py`.

A program adds a family of its own with `register`. No other code knows a family by name.
"""

import importlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.config.settings import Config
from voiceclone_cli.store.catalog import Located
from voiceclone_cli.store.identify import identify
from voiceclone_cli.store.manifests import Manifest, manifests
from voiceclone_cli.tts.bundle import Bundle, Export
from voiceclone_cli.tts.model import Model
from voiceclone_cli.tts.voice import Voice


@dataclass(frozen=True, kw_only=True)
class Family:
    manifest: Manifest  # the files that make a model; its `kind` is the family's name
    open: Callable[[Path, Located, Config, int | None], Model]  # a folder, with so many threads
    default_model: str  # in the config, for a voice that does not name its own
    licence: str
    languages: Mapping[str, Collection[str]] = field(default_factory=dict)  # by model, as es or pt

    voice_suffixes: tuple[str, ...]  # the one that we write, then those of other tools
    style_tensors: tuple[str, ...]  # any other tensor of a voice belongs to an adapter
    recognises: Callable[[Path], bool]  # a voice file, by its content
    read_voices: Callable[[Path, bool], dict[str, Voice]]  # by name, with or without adapters
    voice_bytes: Callable[[Voice], bytes]

    # The files that hold part of the voice in a given file.
    companions: Callable[[Path], list[Path]] = lambda path: []
    # The nearest valid voice to a weighted mean of voices.
    normalised: Callable[[Voice], Voice] = lambda voice: voice
    average_voice: Callable[[], Voice] | None = None  # speaks where the presets are missing
    exporters: Mapping[str, Callable[[Export], Bundle]] = field(default_factory=dict)  # by target

    @property
    def name(self) -> str:
        return self.manifest.kind

    def has_adapter(self, voice: Voice) -> bool:
        return bool(voice.keys() - set(self.style_tensors))

    def without_adapter(self, voice: Voice) -> Voice:
        return replace(voice, tensors={name: voice[name] for name in self.style_tensors})


@cache
def families() -> dict[str, Family]:
    """By name."""
    folders = sorted(path.parent.name for path in Path(__file__).parent.glob("*/family.py"))
    modules = (importlib.import_module(f"{__package__}.{folder}.family") for folder in folders)
    return {module.FAMILY.name: module.FAMILY for module in modules}


def register(family: Family) -> None:
    families()[family.name] = family
    manifests()[family.name] = family.manifest


def is_speech_model(kind: str | None) -> bool:
    return kind in families()


def open_model(located: Located, config: Config, threads: int | None = None) -> Model:
    """Open a model's folder, or one file in it, such as its quantised weights."""
    if located.path is not None and located.source.kind != "vocoder":
        path = located.path.absolute()
        kind, folder = identify(path.parent if path.is_file() else path)
        if kind in families():
            return families()[kind].open(folder, located, config, threads)
    layouts = (f"{n.title()}'s has {each.manifest.files[-1]}" for n, each in families().items())
    raise InputError(
        f"{located.path or located.name} is not a text-to-speech model. Give a model's folder:"
        f" {', '.join(layouts)}."
    )
