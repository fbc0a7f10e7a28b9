"""From a model's name or path to its files."""

import logging
import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from voiceclone_cli.base.cache import Entry
from voiceclone_cli.base.errors import InputError, UnavailableError, VoicecloneError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import some_of, suggestion
from voiceclone_cli.config.settings import Source
from voiceclone_cli.store import hub, refusals
from voiceclone_cli.store.manifests import manifest_of, release_of
from voiceclone_cli.store.progress import Advance, downloading

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Located:
    name: str  # the config's name, or the path as given
    source: Source  # empty for a bare path
    path: Path | None  # None for what is built in


def choose(
    given: PathLike | None, defaults: list[str], sources: Mapping[str, Source], warn: bool = True
) -> tuple[Located, list[str]]:
    """What was given, or else the first default to be had, with why each before it was not.

    Without `warn`, it is left to the caller to say so.
    """
    if given is not None:
        return locate(given, sources), []
    passed_over: list[str] = []
    for index, name in enumerate(defaults[:-1]):
        later = defaults[index + 1 :]
        try:
            return _locate_default(name, sources), passed_over
        except UnavailableError as error:
            passed_over.append(f"{error} Trying {later[0]} instead.")
            if warn:
                logger.warning("%s", passed_over[-1])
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
            f" {source.licence or 'not stated'}. Run `voiceclone models download {name}`."
        )
    return download(name, source)


def find(name: str, source: Source) -> Located | None:
    """The model, if it is installed or built in. Never uses the network."""
    if source.path:
        path = Path(source.path) if Path(source.path).exists() else None
    elif source.url:
        path = _archive_path(source) if _archive_path(source).is_file() else None
    elif source.repo:
        path = hub.find_cached(source) or _find_in_sdk_cache(source)
    else:
        return Located(name, source, None)
    return Located(name, source, path) if path else None


def download(name: str, source: Source, force: bool = False) -> Located:
    """Fetch whatever the model lacks, or with `force`, all of it again."""
    if source.url and not source.path:
        return Located(name, source, _fetch_archive(name, source, force))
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
    """Ask the hub for the missing presets that it has not lately refused. True if it was asked.

    With `wanted`, only those are asked for, and one that stays missing costs a warning.
    """

    def lacking() -> list[str]:
        return [name for name in missing_presets(located) if wanted is None or name in wanted]

    if asked := [name for name in lacking() if not refusals.is_recent(located.source, name)]:
        hub.fetch_presets(located.name, located.source, asked)
    if wanted and (names := lacking()):
        message = "%s could not be downloaded. To try again, run `voiceclone models download %s`."
        logger.warning(message, f"The preset {some_of(names)}", located.name)
    return bool(asked)


def _locate_default(name: str, sources: Mapping[str, Source]) -> Located:
    """One that the hub has refused is asked for only now and then, and never fails offline."""
    source = sources.get(name)
    if not source or source.path or refusals.refusal(source).age() is None or find(name, source):
        return locate(name, sources)
    if not refusals.is_recent(source):
        try:
            return locate(name, sources)
        except hub.OutageError:
            refusals.refusal(source).write()  # the refusal stands, and the next run need not wait
    raise UnavailableError(
        f"{name} is not installed, and the hub refused it when it last answered."
        f" `voiceclone models download {name}` asks again."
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


def _archive_path(source: Source) -> Path:
    """Each address has a folder of its own, since different files share a name."""
    url = str(source.url)
    entry = Entry("downloads", url, source.sha256).path
    return entry.with_name(entry.name[:16]) / (PurePosixPath(urlsplit(url).path).name or "model")


class _PoochBar(ExitStack):
    """What pooch takes for a progress bar. It sets `total` once the server has stated the size."""

    def __init__(self, name: str, url: str) -> None:
        super().__init__()
        self._name, self._url, self.total = name, url, 0
        self._advance: Advance | None = None

    def update(self, count: int) -> None:
        if self._advance is None:
            self._advance = self.enter_context(downloading(self._name, self._url, self.total))
        self._advance(count)

    def reset(self) -> None:
        """pooch ends by starting again and counting the whole file."""
        self._advance = lambda count: None


def _fetch_archive(name: str, source: Source, force: bool) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    path = _archive_path(source)
    # pooch keeps a file that it already has, so a forced copy arrives under another name.
    arrival = path.with_name(f"{path.name}.new") if force else path
    try:
        with _PoochBar(name, str(source.url)) as bar:
            known_hash = source.sha256 and f"sha256:{source.sha256}"
            pooch.retrieve(source.url, known_hash, arrival.name, arrival.parent, progressbar=bar)
        return arrival.replace(path)
    except OSError as error:
        raise VoicecloneError(
            f"{name} could not be downloaded: {error}. Check the network and the free disk space,"
            f" or fetch {source.url} yourself and set `path` for {name} in the config."
        ) from error
    except ValueError as error:
        raise VoicecloneError(
            f"{name} was not installed: {error} Try again, or correct its `url` and `sha256`."
        ) from error
