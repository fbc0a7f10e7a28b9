"""What each kind of model is made of, as data. A model's own folder has its `manifest.toml`."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.config.settings import Source


class Release(Struct, frozen=True):
    """One repository on the hub."""

    revision: str | None = None  # the commit that the hashes are of
    sha256: dict[str, str] = {}
    name: str | None = None  # as its own files state it
    sdk_cache: str | None = None  # where under ~/.cache the makers' SDK keeps it


class Network(Struct, frozen=True):
    """An ONNX file of a model that can be used without the rest, such as its vocoder."""

    kind: str
    file: str  # its name, in a folder that holds it alone
    inputs: list[str]


class Manifest(Struct, frozen=True):
    kind: str
    files: list[str]  # in the order of their download, the largest last
    version: int = 1  # of this format
    preset_file: str = ""  # with {} for the name
    presets: list[str] = []
    networks: list[Network] = []
    repos: dict[str, Release] = {}
    # The JSON file, and the key in it, by which a folder tells which release it holds.
    release_file: str = ""
    release_key: str = ""
    sdk_cache_variable: str = ""  # in the environment; it moves the SDK's cache

    @property
    def preset_files(self) -> list[str]:
        return [self.preset_file.format(name) for name in self.presets]

    def release_in(self, folder: Path) -> object:
        """The name of the release that `folder` states, or None."""
        try:
            stated = msgspec.json.decode((folder / self.release_file).read_bytes(), type=dict)
        except (OSError, ValueError, RecursionError):
            return None
        return stated.get(self.release_key)


@cache
def manifests() -> dict[str, Manifest]:
    """By kind. Registering a model family adds to it."""
    package = Path(__file__).parent.parent
    paths = sorted([*package.glob("*/manifest.toml"), *package.glob("*/*/manifest.toml")])
    found = (msgspec.toml.decode(path.read_bytes(), type=Manifest) for path in paths)
    return {manifest.kind: manifest for manifest in found}


def is_folder(source: Source) -> bool:
    return source.kind in manifests()


def manifest_of(source: Source) -> Manifest:
    """The files of a source, named as in its hub repository."""
    if source.kind in manifests():
        return manifests()[source.kind]
    if source.file is None:
        kinds = " or ".join(f'"{kind}"' for kind, each in manifests().items() if each.presets)
        raise InputError(
            f"The config does not say what to take from {source.repo}. Add `file` beside `repo`,"
            f" or `kind` = {kinds}."
        )
    return Manifest("file", [source.file])


def release_of(source: Source) -> Release:
    repo = source.repo or ""
    return next(
        (each.repos[repo] for each in manifests().values() if repo in each.repos), Release()
    )


def known_hashes(source: Source) -> dict[str, str]:
    """The SHA-256 of a source's files. The config's `sha256` is that of the last, the largest."""
    release = release_of(source)
    hashes = release.sha256 if source.revision == release.revision else {}
    return hashes | ({manifest_of(source).files[-1]: source.sha256} if source.sha256 else {})
