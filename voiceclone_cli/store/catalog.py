"""From a model's name or path to its files."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.base.errors import InputError, UnavailableError, VoicecloneError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import some_of, suggestion
from voiceclone_cli.base.remedies import run_command, with_remedies
from voiceclone_cli.config.settings import Source
from voiceclone_cli.store import archives, hub, refusals
from voiceclone_cli.store.manifests import manifest_of, release_of


@dataclass(frozen=True)
class Located:
    name: str  # the config's name, or the path as given
    source: Source  # empty for a bare path
    path: Path | None  # None for what is built in


def choose(
    given: PathLike | None, defaults: list[str], sources: Mapping[str, Source], warn: bool = True
) -> tuple[Located, list[str]]:
    """The model that was `given`, or else the first of `defaults` that is available.

    Also returns why each earlier default was skipped. With `warn`, those are notices too.
    """
    if given is not None:
        return locate(given, sources), []
    passed_over: list[str] = []
    for index, name in enumerate(defaults[:-1]):
        later = defaults[index + 1 :]
        try:
            return _locate_default(name, sources), passed_over
        except UnavailableError as error:
            message = f"{error.message} Trying {later[0]} instead."
            passed_over.append(with_remedies(message, error.remedies))
            if warn:
                notify("stand-in", message, *error.remedies)
        except InputError:
            raise
        except VoicecloneError as error:
            ready = [other for other in later if other in sources and find(other, sources[other])]
            if ready:
                raise VoicecloneError(
                    f"{error} To go on without it, ask by name for {ready[0]}, which is installed."
                ) from error
            raise
    return locate(defaults[-1], sources), passed_over


def locate(name_or_path: PathLike, sources: Mapping[str, Source]) -> Located:
    """The files of a name in `sources`, downloaded from the hub if need be, or of a path."""
    name = os.fspath(name_or_path)
    # os.path.exists is False for a name that is too long or empty, where Path's is not.
    exists = os.path.exists(os.path.expanduser(name))
    if name not in sources or (exists and not isinstance(name_or_path, str)):
        if not exists:
            raise InputError(
                f"'{name}' is neither a file, a folder nor a known name."
                f" {suggestion(name, sources)}"
            )
        return Located(name, Source(), Path(name).expanduser())

    source = sources[name]
    if found := find(name, source):
        return found
    if source.url and not source.path:
        raise UnavailableError(
            f"{name} is not installed, and is fetched only on request because of its licence:"
            f" {source.licence or 'not stated'}.",
            run_command(f"models download {name}", to="get it"),
        )
    return download(name, source)


def find(name: str, source: Source) -> Located | None:
    """The model, if it is installed or built in. Never uses the network."""
    if source.path:
        path = Path(source.path) if Path(source.path).exists() else None
    elif source.url:
        path = archives.cached_path(source) if archives.cached_path(source).is_file() else None
    elif source.repo:
        path = hub.find_cached(source) or _find_in_sdk_cache(source)
    else:
        return Located(name, source, None)
    return Located(name, source, path) if path else None


def download(name: str, source: Source, force: bool = False) -> Located:
    """Fetch whatever the model lacks, or with `force`, all of it again."""
    if source.url and not source.path:
        return Located(name, source, archives.fetch(name, source, force))
    if source.repo and not source.path:
        if not force and not hub.find_cached(source) and (found := find(name, source)):
            return found
        return Located(name, source, _fetch_from_hub(name, source, force))
    if found := find(name, source):
        return found
    raise InputError(
        f"{source.path}, the config's path for {name}, does not exist. Correct or remove `path`."
    )


def missing_presets(located: Located) -> list[str]:
    """The makers' presets that a model from the hub lacks. Never uses the network."""
    source = located.source
    from_hub = source.repo and not source.path and located.path == hub.find_cached(source)
    return hub.missing_presets(source) if from_hub else []


def fetch_presets(located: Located, wanted: Collection[str] | None = None) -> bool:
    """Download the missing presets, except those refused today. Returns whether any was tried.

    `wanted` narrows them down, and gives a warning if one of them is still missing.
    """

    def lacking() -> list[str]:
        return [name for name in missing_presets(located) if wanted is None or name in wanted]

    if asked := [name for name in lacking() if not refusals.is_recent(located.source, name)]:
        hub.fetch_presets(located.name, located.source, asked)
    if wanted and (names := lacking()):
        again = run_command(f"models download {located.name}", to="try again")
        notify("failed", f"The preset {some_of(names)} could not be downloaded.", again)
    return bool(asked)


def _locate_default(name: str, sources: Mapping[str, Source]) -> Located:
    """As `locate`, but a refused model is retried once a day, and an outage counts as a refusal."""
    source = sources.get(name)
    if not source or source.path or refusals.refusal(source).age() is None or find(name, source):
        return locate(name, sources)
    if not refusals.is_recent(source):
        try:
            return locate(name, sources)
        except hub.OutageError:
            refusals.refusal(source).write()  # the refusal stands, and the next run need not wait
    raise UnavailableError(
        f"{name} is not installed, and the hub refused it when it last answered.",
        run_command(f"models download {name}", to="ask again"),
    )


def _fetch_from_hub(name: str, source: Source, force: bool) -> Path:
    try:
        fetched = hub.fetch(name, source, force)
    except UnavailableError:
        refusals.refusal(source).write()
        raise
    refusals.refusal(source).remove()
    return fetched


def _find_in_sdk_cache(source: Source) -> Path | None:
    release, manifest = release_of(source), manifest_of(source)
    if release.sdk_cache is None:
        return None
    folders = [Path.home() / ".cache" / release.sdk_cache]
    if chosen := os.environ.get(manifest.sdk_cache_variable):  # one folder, for whichever version
        folders.insert(0, Path(chosen).expanduser())
    for folder in folders:
        complete = all((folder / file).is_file() for file in manifest.files)
        if complete and manifest.release_in(folder) == release.name:
            return folder
    return None
