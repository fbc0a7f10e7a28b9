"""Finding, reading and writing voice files, whatever their family."""

import os
from contextlib import suppress
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import reading
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.base.remedies import give
from voiceclone_cli.tts.family import Family, families
from voiceclone_cli.tts.model import Model
from voiceclone_cli.tts.voice import ADAPTER_ENDING, Metadata, Voice, parse_json, read_content


def voice_suffixes() -> list[str]:
    return [suffix for family in families().values() for suffix in family.voice_suffixes]


def family_of(path: Path) -> Family | None:
    """A voice file's family: by its content, or by its suffix if it is damaged. Else None."""
    for family in families().values():
        if family.recognises(path):
            return family
    with suppress(InputError):
        parse_json(path, read_content(path))
        return None
    return _family_by_name(path)


def read_voices(path: Path, adapter: bool = True, as_pack: bool = False) -> dict[str, Voice]:
    """The voices in a file, by name. A single voice is named after the file, unless `as_pack`."""
    if not (family := family_of(path) or _family_by_name(path)):
        raise InputError(
            f"{path} is not a voice file. Give a preset, or a voice that was enrolled."
        )
    voices = family.read_voices(path, adapter)
    return voices if as_pack or len(voices) > 1 else {path.stem: next(iter(voices.values()))}


def read_voice(path: Path, adapter: bool = True) -> Voice:
    voices = read_voices(path, adapter)
    if len(voices) > 1:
        raise InputError(
            f"{path} holds {len(voices)} voices: {', '.join(sorted(voices))}.",
            give("presets", str(path), to="choose one of them by name"),
        )
    return voices[path.stem]


def stored_metadata(path: Path) -> Metadata:
    """A voice file's metadata. Empty if it cannot be read."""
    with suppress(InputError):
        return read_voice(path, adapter=False).metadata
    return {}


def write_voice(path: Path, voice: Voice) -> None:
    family = families()[voice.family]
    outdated = family.companions(path)
    write_bytes(path, family.voice_bytes(voice))
    for file in outdated:
        with suppress(OSError):  # if they stay, the new voice ignores them
            file.unlink()


def check_voice(model: Model, voice: Voice, origin: object) -> None:
    """Refuse a voice that was made for another model. `origin` names it in the message."""
    own = model.name if voice.family == model.family else families()[voice.family].default_model
    if (made_for := voice.metadata.get("model", own)) != model.name or voice.family != model.family:
        raise InputError(
            f"{origin} was made for {made_for}, and would be gibberish in {model.name}.",
            give("model", made_for),
        )
    model.check_voice(voice, origin)


def voice_files_in(folder: Path) -> list[Path]:
    """The files with a voice's suffix. A broken link is included, so that it gets reported."""
    with reading(folder):
        paths = sorted(folder.absolute().iterdir())
    suffixes = voice_suffixes()
    named = (p for p in paths if p.suffix.lower() in suffixes and not p.name.startswith("."))
    voices = (path for path in named if not path.name.endswith(ADAPTER_ENDING))
    return [path for path in voices if path.is_file() or not path.exists()]


def files_called(name: Path) -> list[Path]:
    """The voice files that are `name` plus a suffix, damaged ones included."""
    named = (Path(f"{name}{suffix}") for suffix in voice_suffixes())
    files = [file for file in named if os.path.lexists(file) and not os.path.isdir(file)]
    if len(files) < 2:
        return files
    return [file for file in files if family_of(file)] or files[:1]  # me.json may be unrelated


def _family_by_name(path: Path) -> Family | None:
    return next((f for f in families().values() if path.suffix.lower() in f.voice_suffixes), None)
