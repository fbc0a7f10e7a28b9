"""Reading other people's binary files, whose headers may be damaged or may lie."""

import io
import shutil
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import reading, seekable

MAX_BYTES = 512 * 2**20  # held in memory from one file; the released vocoder is 57 MB

# What decoders, ours and the standard library's, raise on damaged bytes.
SYMPTOMS = (
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextmanager
def parsing(label: str, kind: str) -> Iterator[None]:
    """Report a decoder's failure in this block as damage to the file."""
    try:
        yield
    except SYMPTOMS as error:
        raise InputError(
            f"{label} is a damaged or incomplete {kind} ({str(error)[:120]}). Download or save it"
            " again."
        ) from error


def open_binary(path: Path) -> IO[bytes]:
    with reading(path):
        return seekable(path).open("rb")


def first_bytes(stream: IO[bytes]) -> bytes:
    """Enough of a file's start to tell its format. The stream is left at the start."""
    stream.seek(0)
    head = stream.read(32)
    stream.seek(0)
    return head


def check_size(size: int, label: str, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(
            f"{label} claims {size:,} bytes, and the limit is {limit:,}. Check that it is the right"
            " file."
        )


def check_count(count: int, label: str, limit: int) -> None:
    if count > limit:
        raise InputError(
            f"{label} holds {count:,} arrays, and the limit is {limit:,}. Check that it is the"
            " right file, or split it."
        )


def read_all(stream: IO[bytes], label: str, limit: int = MAX_BYTES) -> bytes:
    check_size(stream.seek(0, io.SEEK_END), label, limit)
    stream.seek(0)
    return stream.read()


def read_exactly(stream: IO[bytes], size: int) -> bytes:
    content = stream.read(max(size, 0))
    if len(content) != size:
        raise EOFError("it ends early")
    return content


class Archive:
    """A zip file. Members are read into memory, so a member's name is never used as a path."""

    def __init__(self, stream: IO[bytes], label: str, limit: int = MAX_BYTES) -> None:
        self.label = label
        self._unpacked, self._limit = 0, limit
        with parsing(label, "zip file"):
            self._zip = zipfile.ZipFile(stream)
            members = [member for member in self._zip.infolist() if not member.is_dir()]
        # Some Windows tools write backslashes.
        self._members = {member.filename.replace("\\", "/"): member for member in members}
        self.names = list(self._members)

    @staticmethod
    def recognises(head: bytes) -> bool:
        return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))

    def open(self, name: str) -> io.BytesIO:
        with parsing(self.label, "zip file"):
            member = self._members[name]
            # zipfile inflates no more than a member declares, but only with these two methods.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{self.label} uses an unusual compression. Unpack it first.")
            self._unpacked += member.file_size
            check_size(self._unpacked, self.label, self._limit)
            content = io.BytesIO()
            with self._zip.open(member) as packed:
                shutil.copyfileobj(packed, content)
        content.seek(0)
        return content
