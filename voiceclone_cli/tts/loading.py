"""Opening whichever text-to-speech model a folder holds."""

import os
from collections.abc import Sequence
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.config.settings import Config, Source
from voiceclone_cli.store.catalog import Located
from voiceclone_cli.store.identify import identify
from voiceclone_cli.store.published import published
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.kokoro import voice_file as kokoro_file
from voiceclone_cli.tts.kokoro.adapter import offsets
from voiceclone_cli.tts.kokoro.model import Kokoro
from voiceclone_cli.tts.places import place_of
from voiceclone_cli.tts.supertonic import voice_file as supertonic_file
from voiceclone_cli.tts.supertonic.model import Supertonic
from voiceclone_cli.tts.voice import KOKORO_SUFFIXES, Voice, family_of, stored_metadata

VOICE_SUFFIXES = (Supertonic.voice_suffix, Kokoro.voice_suffix)
READABLE_SUFFIXES = (Supertonic.voice_suffix, *KOKORO_SUFFIXES)


def open_model(located: Located, config: Config, threads: int | None = None) -> VoiceModel:
    """Quick: the networks are loaded when first used."""
    if located.path is not None and located.source.kind != "vocoder":
        path = located.path.absolute()  # or one file of a release, such as a quantised Kokoro
        kind, folder = identify(path.parent if path.is_file() else path)
        if kind == "supertonic":
            return Supertonic(folder, located.name, config, threads)
        if kind == "kokoro":
            weights = located.path if located.path.is_file() else folder / "onnx" / "model.onnx"
            return Kokoro(folder, weights, located.name, config, threads)
    raise InputError(
        f"{located.path or located.name} is not a text-to-speech model. Give a Supertonic folder"
        " (with onnx/tts.json) or a Kokoro folder (with onnx/model.onnx and tokenizer.json)."
    )


def read_voice(path: Path, adapter: bool = True) -> Voice:
    """A voice of either family, without its model."""
    if family_of(path) == "kokoro":
        return kokoro_file.read_voice(path, adapter)
    return supertonic_file.read_voice(path)


def is_adapted(voice: Voice) -> bool:
    return voice.family == "kokoro" and bool(offsets(voice))


def model_for_voice(path: Path, config: Config) -> str | None:
    """The name or path of the model that a voice file asks for, if it tells."""
    is_kokoro = family_of(path) == "kokoro"
    is_single = is_kokoro and len(kokoro_file.read_pack(path)) == 1
    metadata = read_voice(path, adapter=False).metadata if is_single else stored_metadata(path)
    place = place_of(metadata.get("model_key"))
    for name in (place, metadata.get("model_source"), metadata.get("model")):
        if isinstance(name, str) and (name in config.models or _is_installed_at(name)):
            return name
    return Kokoro.name if is_kokoro else None


def _is_installed_at(path: str) -> bool:
    return os.path.isabs(path) and os.path.exists(path)


def models_for_preset(name: str, config: Config) -> list[str]:
    """The config's models whose makers publish a preset of that name, the defaults first."""

    def kind_of(source: Source) -> str | None:
        is_there = source.path and os.path.isdir(source.path)
        return identify(Path(str(source.path)))[0] if is_there else source.kind

    kinds = [kind for kind, layout in published().folders.items() if name in layout.presets]
    names = dict.fromkeys([*config.enroll.models, *config.models])
    return [n for n in names if kind_of(config.models.get(n, Source(path=n))) in kinds]


def files_called(name: Path) -> list[Path]:
    """The voice files that `name` stands for, with its ending left out. Damaged ones count."""
    named = (Path(f"{name}{suffix}") for suffix in READABLE_SUFFIXES)
    files = [file for file in named if os.path.lexists(file) and not os.path.isdir(file)]
    if len(files) < 2:
        return files
    return [file for file in files if family_of(file)] or files[:1]  # me.json may be unrelated


def ambiguous(name: object, files: Sequence[Path]) -> InputError:
    return InputError(
        f"'{name}' could be {' or '.join(file.name for file in files)}. Give the whole name."
    )
