"""What we last wrote under each default name, which tells our output from a user's file."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    if chosen := os.environ.get("VOICECLONE_CACHE"):
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("voiceclone", appauthor=False)


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def note_output(path: Path, digest: str) -> None:
    with suppress(OSError):  # without the note, the file is later kept as if it were a user's
        entry = _entry(path)
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_bytes(digest.encode())


def is_our_output(path: Path) -> bool:
    """By content, since editors keep a file's tags, and some keep its size and date."""
    try:
        return _entry(path).read_bytes() == digest_of(path).encode()
    except OSError:
        return False


def _entry(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.realpath(path))).hexdigest()
    return cache_folder() / "outputs" / name
