"""Settings: the packaged defaults, under the user's own file, under `--config`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
import platformdirs
import tomli
from msgspec import Meta, Struct

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike, read_text
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.config.migration import drop_retired_keys

FORMAT_VERSION = 1
_SOURCE_GROUPS = ("models", "encoders", "transcribers", "feature_models")

_PACKAGE = Path(__file__).parent.parent
# A wheel carries configs/ inside the package; a checkout has it beside the package.
PACKAGED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

Table = dict[str, Any]
Count = Annotated[int, Meta(ge=0)]
PositiveCount = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0, le=1e6)]
SLOWEST, FASTEST = 0.5, 2
Speed = Annotated[float, Meta(ge=SLOWEST, le=FASTEST)]
Names = Annotated[list[str], Meta(min_length=1)]


class AudioSettings(Struct, frozen=True):
    bits: Literal[16, 24, 32]


class EnrollSettings(Struct, frozen=True):
    models: Names
    speaker_encoders: Names
    transcriber: str
    feature_model: str
    seed: Count
    reference_seconds: Annotated[float, Meta(ge=3, le=600)]


class SaySettings(Struct, frozen=True):
    voices: list[str]
    lang: str
    flow_steps: PositiveCount
    pause_seconds: Annotated[float, Meta(ge=0, le=10)]
    seed: Count


class VocodeSettings(Struct, frozen=True):
    models: Names
    chunk_frames: PositiveCount
    seed: Count


class Tuning(Struct, frozen=True):
    """What a user can change in a family's recipe."""

    steps: Count | None = None
    learning_rate: Amount | None = None
    speed: Speed | None = None


class Source(Struct, frozen=True):
    """Where a model or a speaker encoder comes from. Without an address it is built in."""

    kind: str | None = None  # "vocoder", "encoder", or the kind of a manifest
    path: str | None = None
    repo: str | None = None
    revision: str | None = None
    file: str | None = None
    url: str | None = None
    sha256: str | None = None
    licence: str | None = None
    front_end: Literal["3d-speaker", "wespeaker"] | None = None


class Config(Struct, frozen=True):
    version: int
    threads: Count
    optimize: bool
    audio: AudioSettings
    enroll: EnrollSettings
    say: SaySettings
    vocode: VocodeSettings
    recipes: dict[str, Tuning]
    models: dict[str, Source]
    encoders: dict[str, Source]
    transcribers: dict[str, Source]
    feature_models: dict[str, Source]
    model_tunings: dict[str, Tuning]  # what each [models.NAME] table has of a recipe

    def tuning(self, family: str, *names: str) -> Table:
        """The changes to a family's recipe: by its own table, and then by the named models'."""
        tables = [self.recipes.get(family), *map(self.model_tunings.get, names)]
        items = (item for each in tables if each for item in msgspec.structs.asdict(each).items())
        return {key: value for key, value in items if value is not None}


ConfigLike = Config | PathLike | None
SectionT = TypeVar("SectionT", bound=Struct)


def user_config_path() -> Path:
    return platformdirs.user_config_path("voiceclone", appauthor=False) / "config.toml"


def load_config(config: ConfigLike = None, threads: int | None = None) -> Config:
    """`config` is a TOML file, the name of a packaged one, or settings that are already loaded."""
    if threads:
        return msgspec.structs.replace(load_config(config), threads=threads)
    if isinstance(config, Config):
        return config
    paths = [PACKAGED / "default.toml"]
    if user_config_path().is_file():
        paths.append(user_config_path())
    if config is not None:
        paths.append(_find(config))

    merged: Table = {}
    for path in paths:
        table = _read(path)
        if merged:
            _refuse_new_names_without_a_source(table, merged, path)
        merged = _merge(merged, table)
        # Checked after every file, so that a fault is laid at the right one's door.
        settings = _validate(merged, path)
    return settings


def overridden(section: SectionT, **flags: Any) -> SectionT:
    """`section` with the flags that were given, held to the same limits as a file's values."""
    given = {key: value for key, value in flags.items() if value is not None}
    try:
        return msgspec.convert(msgspec.structs.asdict(section) | given, type(section))
    except msgspec.ValidationError as error:
        raise InputError(f"{_plain(error)}. Correct that option.") from error


def _find(config: PathLike) -> Path:
    """A file's path, or else the name of a packaged config."""
    packaged = {path.stem: path for path in PACKAGED.glob("*.toml")}
    name = os.fspath(config)
    if os.path.isfile(name) or not name.isalnum():
        return Path(name)
    if name not in packaged:
        raise InputError(f"There is no config '{name}'. {suggestion(name, packaged)}")
    return packaged[name]


def _read(path: Path) -> Table:
    try:
        table = tomli.loads(read_text(path))
    except (tomli.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Correct that line; a Windows path needs"
            " 'single quotes'."
        ) from error
    if table.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{path} has config version {table['version']}, and this voiceclone reads version"
            f" {FORMAT_VERSION}. Upgrade voiceclone."
        )
    drop_retired_keys(table, path)
    for group in _SOURCE_GROUPS:
        for source in _subtables(table.get(group)).values():
            if isinstance(source.get("path"), str):
                source["path"] = str(path.absolute().parent / os.path.expanduser(source["path"]))
    return table


def _subtables(value: object) -> dict[str, Table]:
    items = value.items() if isinstance(value, dict) else ()
    return {key: item for key, item in items if isinstance(item, dict)}


def _merge(base: Table, changes: Table) -> Table:
    shared = _subtables(base).keys() & _subtables(changes).keys()
    return base | changes | {key: _merge(base[key], changes[key]) for key in shared}


def _validate(table: Table, path: Path) -> Config:
    _refuse_unknown_keys(table, path)
    try:
        config = msgspec.convert(table | {"model_tunings": table["models"]}, Config)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path}: {_plain(error).replace('model_tunings', 'models')}. Correct that value."
        ) from error
    return config


def _refuse_unknown_keys(table: Table, path: Path) -> None:
    def check(section: Mapping[str, Any], known: Iterable[str], prefix: str = "") -> None:
        for key in sorted(section.keys() - set(known)):
            raise InputError(f"{path}: unknown key '{prefix}{key}'. {suggestion(key, known)}")

    check(table, set(Config.__struct_fields__) - {"model_tunings"})
    for field in msgspec.structs.fields(Config):
        if hasattr(field.type, "__struct_fields__") and isinstance(table[field.name], dict):
            check(table[field.name], field.type.__struct_fields__, f"{field.name}.")
    groups = {
        "recipes": Tuning.__struct_fields__,
        "models": Source.__struct_fields__ + Tuning.__struct_fields__,
        "encoders": Source.__struct_fields__,
        "transcribers": Source.__struct_fields__,
        "feature_models": Source.__struct_fields__,
    }
    for group, keys in groups.items():
        for name, section in _subtables(table[group]).items():
            check(section, keys, f"{group}.{name}.")


def _refuse_new_names_without_a_source(table: Table, earlier: Table, path: Path) -> None:
    for group in _SOURCE_GROUPS:
        for name, source in _subtables(table.get(group)).items():
            if name not in earlier[group] and not source.keys() & {"path", "repo", "url"}:
                raise InputError(
                    f"{path}: [{group}.{name}] is a new name, but has no `path`."
                    f" {suggestion(name, earlier[group])}"
                )


def _plain(error: msgspec.ValidationError) -> str:
    return str(error).replace("`", "").replace(" - at $.", " for ")
