"""Lock files. The system releases them however the process ends."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


class HeldError(Exception):
    """Another running process has locked this file."""


@contextmanager
def holding(path: Path) -> Iterator[IO[bytes]]:
    """Create and lock `path`, or take over one that a killed process left. Then remove it."""
    with _take(path) as file:
        try:
            yield file
        finally:
            with suppress(OSError):
                make_movable(file)
                path.unlink()


if sys.platform == "win32":  # an open file cannot be removed, so to have it open is the lock

    def _take(path: Path) -> IO[bytes]:
        try:
            path.unlink(missing_ok=True)
            return path.open("xb")
        except (PermissionError, FileExistsError) as error:
            if path.exists():
                raise HeldError from error
            raise

    def make_movable(file: IO[bytes]) -> None:
        file.close()

else:
    import fcntl

    def _take(path: Path) -> IO[bytes]:
        while True:
            file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666), "r+b")
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                file.close()
                raise HeldError from error
            except OSError:
                pass  # some network disks have no locks, and must still be usable
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    return file
            file.close()  # its last holder removed it between our two calls

    def make_movable(file: IO[bytes]) -> None:
        """Here a file can be renamed or removed while it is held."""
