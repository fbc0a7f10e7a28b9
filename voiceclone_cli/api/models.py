"""Listing, downloading and verifying models and speaker encoders."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.config.settings import Config, ConfigLike, Source, load_config
from voiceclone_cli.store.catalog import download, find, locate, missing_presets
from voiceclone_cli.store.verify import FileCheck, verify

logger = logging.getLogger(__name__)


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
    passed: bool  # nothing is wrong; a file with no known hash is not held against it
    files: list[FileCheck]
    problems: list[str]


def list_models(*, config: ConfigLike = None) -> list[ModelEntry]:
    """Every model and encoder that the config names. Never uses the network."""
    return [_entry(name, source) for name, source in _sources(load_config(config))]


def download_models(
    names: Iterable[str], *, force: bool = False, config: ConfigLike = None
) -> list[ModelEntry]:
    """Fetch what each model lacks, or with `force` all of it, after logging its licence."""
    sources, names = dict(_sources(load_config(config))), list(names)
    for name in names:
        if name not in sources:
            raise InputError(f"No model or encoder is called '{name}'. {suggestion(name, sources)}")
    for name in names:
        logger.info("Licence of %s: %s.", name, sources[name].licence or "not stated in the config")
        download(name, sources[name], force)
    return [_entry(name, sources[name]) for name in names]


def check_models(models: Iterable[PathLike] = (), *, config: ConfigLike = None) -> list[ModelCheck]:
    """Verify these names or paths, or without any, all that is installed. Downloads nothing."""
    sources = dict(_sources(load_config(config)))
    wanted = list(models) or [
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
        remedy = (
            f"Correct its path in the config, {sources[name].path}."
            if sources[name].path
            else f"Run `voiceclone models download {name}`."
        )
        return ModelCheck(name, False, [], [f"{name} is not installed, or not all of it. {remedy}"])
    found = locate(model, sources)
    if found.path is None:
        return ModelCheck(name, True, [], [])
    files = verify(found.path, found.source, sources.values())
    problems = [file.problem for file in files if file.problem]
    if not files:
        problems.append(f"{found.path} holds no model files. Check the path.")
    return ModelCheck(name, not problems, files, problems)
