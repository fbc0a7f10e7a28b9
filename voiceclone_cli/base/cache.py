"""The cache folder. An entry has a kind and a key, and losing one only makes a run slower."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import platformdirs

from voiceclone_cli.base.input import sha256_of

_SLOW_TO_HASH = 2**24  # bytes
_CLOCK_TICK = 2  # seconds, at the coarsest; two writes this close can leave the same dates


def cache_folder() -> Path:
    if chosen := os.environ.get("VOICECLONE_CACHE"):
        return Path(chosen).expanduser()
    return platformdirs.user_cache_path("voiceclone", appauthor=False)


class Entry:
    """One value in the cache. `key` must hold everything that the value depends on."""

    def __init__(self, kind: str, *key: object) -> None:
        name = hashlib.sha256(os.fsencode(" ".join(map(str, key)))).hexdigest()
        self.path = cache_folder() / kind / name

    def read(self) -> bytes | None:
        with suppress(OSError):
            return self.path.read_bytes()
        return None

    def write(self, content: bytes = b"") -> None:
        scratch = self.path.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                scratch.write_bytes(content)
                scratch.replace(self.path)
            finally:
                scratch.unlink(missing_ok=True)

    def remove(self) -> None:
        with suppress(OSError):
            self.path.unlink()

    def age(self) -> float | None:
        """Seconds since it was written."""
        with suppress(OSError):
            return abs(time.time() - self.path.stat().st_mtime)
        return None


def content_digest(paths: Iterable[Path]) -> str:
    """A hash of these files' contents, in order, whatever they are called."""
    return hashlib.sha256(b"".join(map(_file_digest, paths))).hexdigest()


def _file_digest(path: Path) -> bytes:
    """A file's SHA-256. A large file's is cached until it is touched, moved or replaced."""
    with suppress(OSError):
        stat = path.stat()
        age = time.time() - max(stat.st_mtime, stat.st_ctime)
        if stat.st_size >= _SLOW_TO_HASH and age >= _CLOCK_TICK:
            version = stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
            entry = Entry("digests", path.absolute(), *version)
            if len(digest := entry.read() or b"") != 64:
                entry.write(digest := sha256_of(path).encode())
            return digest
    return sha256_of(path).encode()
