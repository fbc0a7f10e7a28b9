"""What the hub has refused on this machine, so that it is not asked again on every run."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from voiceclone_cli.config import Source
from voiceclone_cli.ledger import cache_folder
from voiceclone_cli.store.cache import remember

RETRY_SECONDS = 24 * 3600


def note(source: Source, preset: str | None = None) -> None:
    remember(_entry(source, preset))


def forget(source: Source) -> None:
    with suppress(OSError):
        _entry(source, None).unlink()


def is_noted(source: Source) -> bool:
    return _entry(source, None).exists()


def is_recent(source: Source, preset: str | None = None) -> bool:
    try:
        return abs(time.time() - _entry(source, preset).stat().st_mtime) < RETRY_SECONDS
    except OSError:
        return False


def _entry(source: Source, preset: str | None) -> Path:
    address = f"{source.repo} {source.revision} {preset or source.file}"
    return cache_folder() / "refused" / hashlib.sha256(address.encode()).hexdigest()[:16]
