"""Input that is read within limits, and output that appears whole or not at all."""

import io
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from voiceclone_cli.errors import InputError, VoicecloneError

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 2**20


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, an output that could not be written or must not be."""
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give the output a file name.")
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is also an input. Choose another output name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another place for the output."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block ends without error."""
    prefix = f".voiceclone-{zlib.crc32(os.fsencode(path.name)):08x}"
    scratch = path.with_name(f"{prefix}.{os.getpid()}.part")
    with suppress(OSError):
        for orphan in path.parent.glob(f"{prefix}.*.part"):  # of a run that was killed
            orphan.unlink()
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise VoicecloneError(
            f"{path} could not be written: {error.strerror}. Free some space or choose another"
            " place; any earlier file of that name is untouched."
        ) from error
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report the system's refusal in this block as a fault of `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def read_bytes(path: Path, limit: int) -> bytes:
    with reading(path), path.open("rb") as file:
        return read_stream(file, path, limit)


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    return decode_text(read_bytes(path, limit), path)


def read_stream(stream: IO[bytes], origin: object, limit: int = MAX_TEXT_BYTES) -> bytes:
    content = stream.read(limit + 1)
    if len(content) > limit:
        raise InputError(
            f"{origin} is too large: the limit is {limit:,} bytes. Check that it is the right file."
        )
    return content


def decode_text(content: bytes, origin: object) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from error
