"""What the makers publish: the files that make each model, and their hashes."""

from functools import cache
from pathlib import Path

import msgspec
import tomli
from msgspec import Struct

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import read_text
from voiceclone_cli.config.settings import Source


class Layout(Struct, frozen=True):
    files: list[str]
    preset_file: str = ""
    presets: list[str] = []

    @property
    def preset_files(self) -> list[str]:
        return [self.preset_file.format(name) for name in self.presets]


class Release(Struct, frozen=True):
    revision: str | None = None  # the commit that the hashes are of
    sha256: dict[str, str] = {}
    # Supertonic only: the version in its tts.json, and where under ~/.cache the makers' SDK puts it
    tts_version: str | None = None
    sdk_cache: str | None = None


class Published(Struct, frozen=True):
    version: int
    folders: dict[str, Layout]
    repos: dict[str, Release]


@cache
def published() -> Published:
    return msgspec.convert(tomli.loads(read_text(Path(__file__).with_suffix(".toml"))), Published)


def release_of(source: Source) -> Release:
    return published().repos.get(source.repo or "", Release())


def is_folder(source: Source) -> bool:
    return source.kind in published().folders


def layout_of(source: Source) -> Layout:
    """The files of a source, named as in its hub repository."""
    if source.kind in published().folders:
        return published().folders[source.kind]
    if source.file is None:
        raise InputError(
            f"The config does not say what to take from {source.repo}. Add `file` beside `repo`,"
            ' or `kind = "supertonic"` or `"kokoro"`.'
        )
    return Layout([source.file])


def known_hashes(source: Source) -> dict[str, str]:
    """The SHA-256 of a source's files. The config's `sha256` is that of the last, the largest."""
    release = release_of(source)
    hashes = release.sha256 if source.revision == release.revision else {}
    return hashes | ({layout_of(source).files[-1]: source.sha256} if source.sha256 else {})


def tts_version(folder: Path) -> object:
    """The version that a Supertonic folder states, or None."""
    try:
        settings = msgspec.json.decode((folder / "onnx" / "tts.json").read_bytes(), type=dict)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return None
    return settings.get("tts_version")
