"""Our cache folder, and the digests that its entries are named by."""

import hashlib
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from voiceclone_cli.errors import VoicecloneError
from voiceclone_cli.files import check_output, reading, write_bytes
from voiceclone_cli.formats.model_file import sha256_of
from voiceclone_cli.ledger import cache_folder

_SLOW_TO_HASH = 2**24  # bytes
_CLOCK_TICK = 2  # seconds, at the coarsest; two writes this close can leave the same dates


def remember(entry: Path, content: bytes = b"") -> None:
    with suppress(VoicecloneError):  # without a cache, the next run is only slower
        check_output(entry)
        write_bytes(entry, content)


def content_digest(paths: Iterable[Path]) -> str:
    """A hash of these files' contents, in order, whatever they are called."""
    return hashlib.sha256(b"".join(map(_file_digest, paths))).hexdigest()


def _file_digest(path: Path) -> bytes:
    """A large file is read again only once it has been touched, moved or replaced."""
    with reading(path):
        stat = path.stat()
    age = time.time() - max(stat.st_mtime, stat.st_ctime)
    if stat.st_size < _SLOW_TO_HASH or age < _CLOCK_TICK:
        return sha256_of(path).encode()
    version = (path.absolute(), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    entry = cache_folder() / "digests" / hashlib.sha256(repr(version).encode()).hexdigest()
    with suppress(OSError):
        if re.fullmatch(rb"[0-9a-f]{64}", digest := entry.read_bytes()):
            return digest
    remember(entry, digest := sha256_of(path).encode())
    return digest
