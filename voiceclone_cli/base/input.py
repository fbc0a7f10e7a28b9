"""Input that is read within limits."""

import hashlib
import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.file_kinds import refuse_other_than_text

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 2**20
MAX_PIPE_BYTES = 2**31  # they go to a temporary file

_pipes: ContextVar[tuple[ExitStack, dict[Path, Path]] | None] = ContextVar("pipes", default=None)


@contextmanager
def rereading_pipes() -> Iterator[None]:
    """In this block, or the function that it decorates, a pipe can be read more than once."""
    with ExitStack() as folders:
        token = _pipes.set(_pipes.get() or (folders, {}))
        try:
            yield
        finally:
            _pipes.reset(token)


def seekable(path: Path) -> Path:
    """`path`, or a copy if it is a pipe. The copy lasts as long as `rereading_pipes`."""
    if (pipes := _pipes.get()) is None:
        return path
    folders, copies = pipes
    if path not in copies and path.is_fifo():
        copy = Path(folders.enter_context(tempfile.TemporaryDirectory()), path.name)
        with path.open("rb") as pipe, copy.open("wb") as file:
            while block := pipe.read(2**20):
                if file.tell() + len(block) > MAX_PIPE_BYTES:
                    raise _too_large(path, MAX_PIPE_BYTES)
                file.write(block)
        copies[path] = copy
    return copies.get(path, path)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn an `OSError` in this block into an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def read_bytes(path: Path, limit: int) -> bytes:
    with reading(path), seekable(path).open("rb") as file:
        return read_stream(file, path, limit)


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    return decode_text(read_bytes(path, limit), path)


def read_stream(stream: IO[bytes], origin: object, limit: int = MAX_TEXT_BYTES) -> bytes:
    content = stream.read(limit + 1)
    if len(content) > limit:
        if limit == MAX_TEXT_BYTES:
            refuse_other_than_text(content, origin)
        raise _too_large(origin, limit)
    return content


def _too_large(origin: object, limit: int) -> InputError:
    return InputError(
        f"{origin} is too large: the limit is {limit:,} bytes. Check that it is the right file."
    )


def decode_text(content: bytes, origin: object) -> str:
    refuse_other_than_text(content, origin)
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        raise InputError(f"{origin} is not UTF-8 text. Save it as UTF-8.") from error


def sha256_of(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
