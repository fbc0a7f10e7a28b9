"""Models on the Hugging Face hub: finding them in its cache, and downloading them."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from voiceclone_cli.base.errors import InputError, UnavailableError, VoicecloneError
from voiceclone_cli.base.input import sha256_of
from voiceclone_cli.config.settings import Source
from voiceclone_cli.store import refusals
from voiceclone_cli.store.manifests import is_folder, known_hashes, manifest_of
from voiceclone_cli.store.progress import announce, reporting_growth

_REFUSALS = (401, 403, 404)  # without a login, gated, private and missing repositories all get 401
_RATE_LIMITED = 429
_AT_ONCE = 8  # requests for presets, which are many and small


class OutageError(VoicecloneError):
    """A download failed for a reason other than the hub's refusal, such as a lost connection."""


def find_cached(source: Source) -> Path | None:
    """The model's file or folder, if the cache holds its networks. Never uses the network."""
    paths = [_cached(source, file) for file in manifest_of(source).files]
    return _model_path(source, paths[-1]) if paths[-1] and all(paths) else None


def missing_presets(source: Source) -> list[str]:
    """Looks in the folder, since the library remembers a 404 even after the file has arrived."""
    manifest, folder = manifest_of(source), find_cached(source)
    files = zip(manifest.presets, manifest.preset_files, strict=True)
    return [name for name, file in files if not (folder and (folder / file).is_file())]


def fetch(name: str, source: Source, force: bool = False) -> Path:
    """Download what the cache lacks, or with `force`, everything. Presets may stay missing."""
    from huggingface_hub import constants

    manifest = manifest_of(source)
    cache = Path(constants.HF_HUB_CACHE, f"models--{source.repo}".replace("/", "--"))
    with _quiet_library():
        sizes = [_size(name, source, f) for f in manifest.files if force or not _cached(source, f)]
        if sizes:
            with reporting_growth(cache, announce(name, str(source.repo), sum(sizes))):
                # All of them, since a branch may have moved on. The library skips what it has.
                for file in manifest.files:
                    _download(name, source, file, force)
    if (path := find_cached(source)) is None:
        raise OutageError(f"{name} is not in the hub's cache after its download. Check HF_HOME.")
    fetch_presets(name, source, manifest.presets if force else missing_presets(source), force)
    return path


def fetch_presets(name: str, source: Source, presets: Sequence[str], force: bool = False) -> None:
    """Download these presets. One that the hub refuses is recorded; an outage ends the attempt."""

    def fetch_one(preset: str) -> None:
        file = manifest_of(source).preset_file.format(preset)
        try:
            _size(name, source, file)
            _download(name, source, file, force)
        except UnavailableError:
            refusals.refusal(source, preset).write()

    with _quiet_library(), ThreadPoolExecutor(_AT_ONCE) as pool, suppress(OutageError):
        list(pool.map(fetch_one, presets))  # an error cancels those that have not begun


def _cached(source: Source, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(str(source.repo), file, revision=source.revision)
    except ValueError as error:
        raise InputError(f"{error} Correct `repo` in the config.") from error
    return Path(found) if isinstance(found, str) else None


def _model_path(source: Source, last_file: Path) -> Path:
    depth = len(PurePosixPath(manifest_of(source).files[-1]).parts)
    return last_file.parents[depth - 1] if is_folder(source) else last_file


def _size(name: str, source: Source, file: str) -> int:
    """A file's bytes. Asking for them fails at once, where a download would retry for minutes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    with _explained(name, source, file):
        url = hf_hub_url(str(source.repo), file, revision=source.revision)
        return get_hf_file_metadata(url).size or 0


def _download(name: str, source: Source, file: str, force: bool) -> None:
    from huggingface_hub import hf_hub_download

    with _explained(name, source, file):
        path = Path(
            hf_hub_download(str(source.repo), file, revision=source.revision, force_download=force)
        )
    if (expected := known_hashes(source).get(file)) and sha256_of(path) != expected.lower():
        for copy in (path.resolve(), path):  # or the next run would find it in the cache
            copy.unlink(missing_ok=True)
        raise VoicecloneError(
            f"{file} from {source.repo} does not have the SHA-256 that is known for it, so it was"
            " deleted. Try again; if it recurs, the published file has changed."
        )


@contextmanager
def _quiet_library() -> Iterator[None]:
    """Silence huggingface_hub's bars, its log of retries, and its warning about Windows' links."""
    from huggingface_hub.utils.logging import get_verbosity, set_verbosity
    from huggingface_hub.utils.tqdm import (
        are_progress_bars_disabled,
        disable_progress_bars,
        enable_progress_bars,
    )

    verbosity, had_bars = get_verbosity(), not are_progress_bars_disabled()
    with warnings.catch_warnings(action="ignore"):
        set_verbosity(logging.ERROR)
        disable_progress_bars()
        try:
            yield
        finally:
            set_verbosity(verbosity)
            if had_bars:
                enable_progress_bars()


@contextmanager
def _explained(name: str, source: Source, file: str) -> Iterator[None]:
    """Turn the library's failure into an `UnavailableError` or an `OutageError`."""
    from huggingface_hub import errors

    try:
        yield
    except Exception as error:  # its HTTP client's errors share no base with its own
        is_wrapper = isinstance(error, errors.LocalEntryNotFoundError | ValueError)
        cause = error.__cause__ if is_wrapper and error.__cause__ else error
        status = cause.response.status_code if isinstance(cause, errors.HfHubHTTPError) else None
        reason = f"HTTP {status}" if status else "the connection to the hub failed"
        own_copy = "set its `path` in the config to your own copy"
        if status in _REFUSALS:
            if isinstance(cause, errors.GatedRepoError):
                remedy = f"Accept the terms of {source.repo} and log in with `hf auth login`"
            elif status == 401:
                remedy = f"Log in with `hf auth login`, or {own_copy}"
            else:
                remedy = own_copy.capitalize()
            what = file if isinstance(cause, errors.EntryNotFoundError) else "it"
            raise UnavailableError(
                f"{name} is not installed, and the hub refuses {what} ({reason}). {remedy}."
            ) from error
        if status == _RATE_LIMITED:
            reason = "the hub's rate limit was reached"
            remedy = "Try again in a few minutes, or log in with `hf auth login` for a higher limit"
        elif isinstance(cause, errors.OfflineModeIsEnabled):
            reason, remedy = "HF_HUB_OFFLINE is set", f"Unset it, or {own_copy}"
        elif isinstance(cause, OSError) and cause.strerror:
            reason = cause.strerror
            remedy = "Free some disk space, or point HF_HOME at another folder"
        else:
            remedy = f"Check the network and try again, or {own_copy}"
        raise OutageError(f"{name} could not be downloaded: {reason}. {remedy}.") from error
