"""Models on the Hugging Face hub: finding them in its cache, and downloading them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from voiceclone_cli.config import Source
from voiceclone_cli.errors import InputError, UnavailableError, VoicecloneError
from voiceclone_cli.formats.model_file import sha256_of
from voiceclone_cli.store.published import is_folder, layout_of

_REFUSALS = (403, 404)


class OutageError(VoicecloneError):
    """A download failed without the hub saying no."""


def find_cached(source: Source) -> Path | None:
    """The model's file or folder, if the cache holds all of it. Never uses the network."""
    from huggingface_hub import try_to_load_from_cache

    try:
        for file in layout_of(source).files:
            cached = try_to_load_from_cache(str(source.repo), file, revision=source.revision)
            if not isinstance(cached, str):
                return None
    except ValueError as error:
        raise InputError(f"{error} Correct `repo` in the config.") from error
    return _model_path(source, Path(str(cached)))


def fetch(name: str, source: Source, force: bool = False) -> Path:
    """Download what the cache lacks, or with `force`, everything."""
    layout = layout_of(source)
    # Presets go first. A model whose other files are cached has then been asked for them
    # already, so a hub that has none is not asked again on every run.
    for index, file in enumerate(layout.preset_files):
        try:
            _fetch_file(name, source, file, force)
        except UnavailableError:
            if index == 0:
                break

    for file in layout.files:
        path = _fetch_file(name, source, file, force)
    if source.sha256 and sha256_of(path) != source.sha256.lower():
        for copy in (path.resolve(), path):  # or the next run would find it in the cache
            copy.unlink(missing_ok=True)
        raise VoicecloneError(
            f"{file} from {source.repo} does not have the SHA-256 in the config, so it was"
            " deleted. Try again; if it recurs, the published file has changed."
        )
    return _model_path(source, path)


def ask_once(name: str, source: Source) -> None:
    """Fail as `fetch` would, but without its half minute of retries where there is no network."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    file = layout_of(source).files[0]
    url = hf_hub_url(str(source.repo), file, revision=source.revision)
    with _explained(name, source, file):
        get_hf_file_metadata(url, timeout=10)


def _model_path(source: Source, last_file: Path) -> Path:
    depth = len(PurePosixPath(layout_of(source).files[-1]).parts)
    return last_file.parents[depth - 1] if is_folder(source) else last_file


def _fetch_file(name: str, source: Source, file: str, force: bool) -> Path:
    from huggingface_hub import hf_hub_download

    repo = str(source.repo)
    with _explained(name, source, file):
        return Path(hf_hub_download(repo, file, revision=source.revision, force_download=force))


@contextmanager
def _explained(name: str, source: Source, file: str) -> Iterator[None]:
    repo = source.repo
    try:
        yield
    except Exception as error:  # its HTTP client's errors share no base with its own
        cause = error
        while _status(cause) is None and isinstance(cause.__cause__, Exception):
            cause = cause.__cause__
        status = _status(cause)
        by_hand = f"set `path` for {name} in the config to a copy of your own"
        if status in _REFUSALS:
            raise UnavailableError(
                f"{name} is not installed, and the hub refuses {repo} (HTTP {status} for {file})."
                f" Download it where the hub serves it, or {by_hand}."
            ) from error
        reason = f"HTTP {status}" if status else str(cause).partition("\n")[0].rstrip(".")
        remedy = (
            "Check the repository's name and your hub login"
            if status == 401
            else "Check the network and the free disk space, and try again"
        )
        raise OutageError(
            f"{name} could not be downloaded from {repo}: {reason}. {remedy}, or {by_hand}."
        ) from error


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)
