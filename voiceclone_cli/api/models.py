"""Listing, downloading and verifying models and speaker encoders."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.remedies import run_command, with_remedies
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.config.settings import Config, Source
from voiceclone_cli.store.catalog import download, find, locate, missing_presets
from voiceclone_cli.store.verify import FileCheck, verify


@dataclass(frozen=True)
class ModelEntry:
    name: str
    kind: str | None
    status: Literal["installed", "built in", "not installed"]
    licence: str | None
    path: Path | None
    missing_presets: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ModelCheck:
    name: str
    passed: bool  # also if a file has no known hash
    files: list[FileCheck]
    problems: list[str]


@dataclass(frozen=True)
class DownloadOptions(Options):
    names: Iterable[str]
    force: bool = field(default=False, kw_only=True)  # replaces what is installed


@dataclass(frozen=True)
class CheckOptions(Options):
    models: Iterable[PathLike] = ()  # names or paths; by default, all that is installed


@command(Options)
def list_models(options: Options) -> list[ModelEntry]:
    """Every model and encoder that the config names. Never uses the network."""
    return [_entry(name, source) for name, source in _sources(options.settings)]


@command(DownloadOptions)
def download_models(options: DownloadOptions) -> list[ModelEntry]:
    """State each model's licence, then fetch the files that it lacks."""
    sources, names = dict(_sources(options.settings)), list(options.names)
    for name in names:
        if name not in sources:
            raise InputError(f"No model or encoder is called '{name}'. {suggestion(name, sources)}")
    for name in names:
        licence = sources[name].licence or "not stated in the config"
        notify("info", f"Licence of {name}: {licence}.")
        download(name, sources[name], options.force)
    return [_entry(name, sources[name]) for name in names]


@command(CheckOptions)
def check_models(options: CheckOptions) -> list[ModelCheck]:
    """Compare each model's files with their published SHA-256. Downloads nothing."""
    sources = dict(_sources(options.settings))
    wanted = list(options.models) or [
        name for name, source in sources.items() if source.path or _entry(name, source).path
    ]
    return [_check(model, sources) for model in wanted]


def _sources(config: Config) -> list[tuple[str, Source]]:
    groups = (config.models, config.encoders, config.transcribers, config.feature_models)
    return [entry for group in groups for entry in group.items()]


def _entry(name: str, source: Source) -> ModelEntry:
    found = find(name, source)
    if found is None:
        return ModelEntry(name, source.kind, "not installed", source.licence, None)
    status: Literal["installed", "built in"] = "installed" if found.path else "built in"
    return ModelEntry(name, source.kind, status, source.licence, found.path, missing_presets(found))


def _check(model: PathLike, sources: dict[str, Source]) -> ModelCheck:
    name = str(model)
    if name in sources and not find(name, sources[name]):
        problem = f"{name} is not installed, or not all of it."
        if path := sources[name].path:
            problem += f" Correct its path in the config, {path}."
        else:
            problem = with_remedies(problem, [run_command(f"models download {name}")])
        return ModelCheck(name, False, [], [problem])
    found = locate(model, sources)
    if found.path is None:
        return ModelCheck(name, True, [], [])
    files = verify(found.path, found.source, sources.values())
    problems = [file.problem for file in files if file.problem]
    if not files:
        problems.append(f"{found.path} holds no model files. Check the path.")
    return ModelCheck(name, not problems, files, problems)
