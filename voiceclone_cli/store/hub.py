"""Models on the Hugging Face hub: finding them in its cache, and downloading them."""

import logging
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from voiceclone_cli.config import Source
from voiceclone_cli.errors import InputError, UnavailableError, VoicecloneError
from voiceclone_cli.formats.model_file import sha256_of
from voiceclone_cli.names import some_of
from voiceclone_cli.store.progress import Advance, downloading
from voiceclone_cli.store.published import is_folder, layout_of

logger = logging.getLogger(__name__)

_REFUSALS = (401, 403, 404)
_RATE_LIMITED = 429
_AT_ONCE = 8  # requests for presets, which are many and small


class OutageError(VoicecloneError):
    """A download failed without the hub saying no."""


def find_cached(source: Source) -> Path | None:
    """The model's file or folder, if the cache holds its networks. Never uses the network."""
    paths = [_cached(source, file) for file in layout_of(source).files]
    return _model_path(source, paths[-1]) if paths[-1] and all(paths) else None


def missing_presets(source: Source) -> list[str]:
    """Judged by the folder: the library goes by its note of a 404 even once the file has come."""
    layout, folder = layout_of(source), find_cached(source)
    files = zip(layout.presets, layout.preset_files, strict=True)
    return [name for name, file in files if not (folder and (folder / file).is_file())]


def fetch(name: str, source: Source, force: bool = False, patient: bool = True) -> Path:
    """Download what the cache lacks, or with `force`, everything.

    A preset that cannot be had costs only a warning. If `patient`, a server's error is retried.
    """
    layout = layout_of(source)
    files = [file for file in layout.files if force or not _cached(source, file)]
    with _quiet_library():
        sizes = [_size(name, source, file, patient) for file in files]
        _fetch(name, source, files, sizes, layout.presets if force else None, force)
    if (path := _cached(source, layout.files[-1])) is None:
        raise OutageError(f"{name} is not in the hub's cache after its download. Check HF_HOME.")
    if source.sha256 and sha256_of(path) != source.sha256.lower():
        for copy in (path.resolve(), path):  # or the next run would find it in the cache
            copy.unlink(missing_ok=True)
        raise VoicecloneError(
            f"{layout.files[-1]} from {source.repo} does not have the SHA-256 in the config, so it"
            " was deleted. Try again; if it recurs, the published file has changed."
        )
    return _model_path(source, path)


def fetch_presets(name: str, source: Source, presets: Sequence[str]) -> None:
    with _quiet_library():
        _fetch(name, source, [], [], presets, force=False)


def _fetch(
    name: str,
    source: Source,
    files: Sequence[str],
    sizes: Sequence[int | None],
    presets: Sequence[str] | None,
    force: bool,
) -> None:
    presets = missing_presets(source) if presets is None else presets
    batch = _Presets(source, presets)
    sizes = [*sizes, *batch.each(lambda file: _size(name, source, file, patient=False))]
    if sizes:
        total = None if None in sizes else sum(filter(None, sizes))
        label = name if files else f"presets of {name}"
        with downloading(label, str(source.repo), total) as advance:
            # All of them, since a branch may have moved on. The library skips what it has.
            for file in layout_of(source).files if files else ():
                _download(name, source, file, force, advance)
            batch.each(lambda file: _download(name, source, file, force, advance))
    if lacking := [preset for preset in missing_presets(source) if preset in presets]:
        every = lacking == layout_of(source).presets
        logger.warning(
            "%s lacks %s (%s). The hub is asked again when one is needed.",
            name,
            f"all {len(lacking)} of its presets" if every else f"presets: {some_of(lacking)}",
            batch.reason,
        )


class _Presets:
    """Preset files that are asked for together. One that fails is dropped; an outage drops all."""

    def __init__(self, source: Source, presets: Sequence[str]) -> None:
        self._files = [layout_of(source).preset_file.format(preset) for preset in presets]
        self._is_out = False
        self.reason = ""

    def each(self, request: Callable[[str], Any]) -> list[Any]:
        """The answers for those that are left."""
        answers = {}

        def ask(file: str) -> None:
            try:
                if not self._is_out:
                    answers[file] = request(file)
            except (UnavailableError, OutageError) as error:
                self._is_out |= isinstance(error, OutageError)
                self.reason = _reason(error)

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(ask, self._files))
        self._files = [] if self._is_out else list(answers)
        return [answers[file] for file in self._files]


def _cached(source: Source, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(str(source.repo), file, revision=source.revision)
    except ValueError as error:
        raise InputError(f"{error} Correct `repo` in the config.") from error
    return Path(found) if isinstance(found, str) else None


def _model_path(source: Source, last_file: Path) -> Path:
    depth = len(PurePosixPath(layout_of(source).files[-1]).parts)
    return last_file.parents[depth - 1] if is_folder(source) else last_file


def _size(name: str, source: Source, file: str, patient: bool) -> int | None:
    """Also fails as a download would, but at once: the library's retries can take minutes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        with _explained(name, source, file):
            url = hf_hub_url(str(source.repo), file, revision=source.revision)
            return get_hf_file_metadata(url).size
    except OutageError as error:
        if patient and (_status(error) or 0) >= 500:
            return None
        raise


def _download(name: str, source: Source, file: str, force: bool, advance: Advance) -> None:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    serial = count()

    class Relay(tqdm):  # type: ignore[misc]
        """Takes the place of the library's bars. Xet storage counts a file again on a second."""

        def __init__(self, total: int | None = None, **_: object) -> None:
            super().__init__(total=total, disable=True)
            self._is_first = next(serial) == 0

        def update(self, n: int = 1) -> None:
            if self._is_first:
                advance(n)

    with _explained(name, source, file):
        hf_hub_download(
            str(source.repo), file, revision=source.revision, force_download=force, tqdm_class=Relay
        )


@contextmanager
def _quiet_library() -> Iterator[None]:
    """The library logs every retry. Only a wait for the rate limit is long enough to mention."""
    from huggingface_hub.utils.logging import get_logger

    class RateLimitNotice(logging.Handler):
        was_given = False

        def emit(self, record: logging.LogRecord) -> None:
            if record.getMessage().startswith("Rate limited") and not self.was_given:
                self.was_given = True
                logger.info("Waiting for the hub's rate limit to lift, which can take minutes.")

    library = get_logger()
    usual = library.handlers, library.propagate
    library.handlers, library.propagate = [RateLimitNotice()], False
    try:
        with warnings.catch_warnings(action="ignore"):  # such as of Windows' lack of links
            yield
    finally:
        library.handlers, library.propagate = usual


@contextmanager
def _explained(name: str, source: Source, file: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # its HTTP client's errors share no base with its own
        status, reason = _status(error), _reason(error)
        headers = getattr(_response(error), "headers", {})
        own_copy = "set its `path` in the config to your own copy"
        if status in _REFUSALS:
            # Logged out, a gated, a private and a missing repository all get 401.
            if headers.get("X-Error-Code") == "GatedRepo":
                remedy = f"Accept the terms of {source.repo} and log in with `hf auth login`"
            elif status == 401:
                remedy = f"Log in with `hf auth login`, or {own_copy}"
            else:
                remedy = own_copy.capitalize()
            what = file if headers.get("X-Error-Code") == "EntryNotFound" else "it"
            raise UnavailableError(
                f"{name} is not installed, and the hub refuses {what} ({reason}). {remedy}."
            ) from error
        if status == _RATE_LIMITED:
            wait = re.search(r"\bt\s*=\s*(\d+)", headers.get("RateLimit", ""))
            when = f"in {wait[1]} s" if wait else "in a few minutes"
            remedy = f"Try again {when}, or log in with `hf auth login` for a higher limit"
        elif _is_full_disk(error):
            remedy = "Free some disk space, or point HF_HOME at another disk"
        else:
            remedy = f"Check the network and try again, or {own_copy}"
        raise OutageError(f"{name} could not be downloaded: {reason}. {remedy}.") from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def _response(error: Exception) -> Any:
    responses = (getattr(cause, "response", None) for cause in _causes(error))
    return next((response for response in responses if response is not None), None)


def _status(error: Exception) -> int | None:
    return getattr(_response(error), "status_code", None)


def _is_full_disk(error: Exception) -> bool:
    return any("no space left" in str(cause).lower() for cause in _causes(error))


def _reason(error: Exception) -> str:
    if (status := _status(error)) == _RATE_LIMITED:
        return "the hub's rate limit was reached, HTTP 429"
    *_, root = _causes(error)
    if type(root).__name__ == "OfflineModeIsEnabled":
        return "HF_HUB_OFFLINE is set"
    return f"HTTP {status}" if status else str(root).partition("\n")[0].rstrip(".")
