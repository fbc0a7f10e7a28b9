"""Models that are one file at a URL: finding them in our cache, and downloading them."""

import logging
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from voiceclone_cli.base.cache import Entry
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.config.settings import Source
from voiceclone_cli.store.progress import announce

_CHUNK_BYTES = 1 << 18


def cached_path(source: Source) -> Path:
    """Each URL has a folder of its own, since different files share a name."""
    url = str(source.url)
    entry = Entry("downloads", url, source.sha256).path
    return entry.with_name(entry.name[:16]) / (PurePosixPath(urlsplit(url).path).name or "model")


def fetch(name: str, source: Source, force: bool) -> Path:
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    url, path = str(source.url), cached_path(source)
    # pooch keeps a file that it already has, so a forced copy arrives under another name.
    arrival = path.with_name(f"{path.name}.new") if force else path
    downloader = pooch.HTTPDownloader(_PoochBar(name, url), _CHUNK_BYTES)
    try:
        known_hash = source.sha256 and f"sha256:{source.sha256}"
        pooch.retrieve(url, known_hash, arrival.name, arrival.parent, downloader=downloader)
        return arrival.replace(path)
    except OSError as error:  # those of its HTTP client too
        if error.strerror:
            raise VoicecloneError(
                f"{name} could not be saved: {error.strerror}. Free some disk space, or point"
                " VOICECLONE_CACHE at another folder."
            ) from error
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"HTTP {status}" if status else "the connection failed"
        raise VoicecloneError(
            f"{name} could not be downloaded: {reason}. Try again, or fetch {url} yourself and set"
            " its `path` in the config."
        ) from error
    except ValueError as error:
        raise VoicecloneError(
            f"{name} does not have the SHA-256 that is known for it, so it was deleted. Try again,"
            " or correct its `url` and `sha256` in the config."
        ) from error


class _PoochBar:
    """What pooch takes for a progress bar. It sets `total` once the server has stated the size."""

    def __init__(self, name: str, url: str) -> None:
        self._name, self._url, self._done, self.total = name, url, 0, 0
        self._report: Callable[[int], None] | None = None

    def update(self, count: int) -> None:
        self._report = self._report or announce(self._name, self._url, self.total)
        self._done += count
        self._report(self._done)

    reset = close = lambda self: None
