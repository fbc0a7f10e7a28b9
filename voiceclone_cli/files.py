"""Input that is read within limits, and output that appears whole or not at all."""

import errno
import filecmp
import io
import logging
import os
import secrets
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import IO

from voiceclone_cli.errors import InputError, VoicecloneError
from voiceclone_cli.file_kinds import refuse_other_than_text
from voiceclone_cli.ledger import digest_of, is_our_output, note_output
from voiceclone_cli.locks import HeldError, holding, make_movable

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 2**20
MAX_PIPE_BYTES = 2**31  # they go to a temporary file

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)  # encoders report only the last
_WAITS_FOR_A_SCANNER = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds

_originals: ContextVar[tuple[os.stat_result, ...]] = ContextVar("originals", default=())


@contextmanager
def no_wider_than(sources: Iterable[Path]) -> Iterator[None]:
    """Files written in this block are closed to whoever one of the `sources` is closed to."""
    statuses = [source.stat() for source in sources if os.path.isfile(source)]
    token = _originals.set((*_originals.get(), *statuses))
    try:
        yield
    finally:
        _originals.reset(token)


def refuse_an_input(output: Path, inputs: Iterable[Path]) -> None:
    """Also under another name, as through a link."""
    if os.path.exists(output) and any(os.path.exists(p) and output.samefile(p) for p in inputs):
        raise InputError(f"{output} is also an input. Choose another output name.")


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, an output that could not be written or must not be."""
    try:
        refuse_an_input(path, inputs)
        _replaceable(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not `tempfile`, which on Windows retries for hours in a folder that is not writable.
        with _scratch_for(_behind_links(path)):
            pass
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def replacing(path: Path, spare: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block ends without error.

    `spare` is for a name that the user did not choose. Whatever has that name is then moved aside,
    unless it is our own unchanged output.
    """
    try:
        earlier = _replaceable(path)
        is_users_link = spare and path.is_symlink() and not is_our_output(path)
        target = path if is_users_link else _behind_links(path)
        with _scratch_for(target) as (scratch, file):
            # From the start, so that what is private is never readable.
            _set_permissions(scratch, earlier, stat.S_IRUSR | stat.S_IWUSR)
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            _set_permissions(scratch, earlier)
            if spare:
                _make_way(path, scratch)
            digest = digest_of(scratch) if spare else None
            make_movable(file)
            rename(scratch, target)
        if digest:
            note_output(path, digest)
    except OSError as error:
        remedy = "Free some space or choose" if error.errno in _NO_ROOM else "Choose"
        raise VoicecloneError(
            f"{path} could not be written: {error.strerror}. {remedy} another place; any earlier"
            " file of that name is untouched."
        ) from error


def write_bytes(path: Path, content: bytes, spare: bool = False) -> None:
    with replacing(path, spare) as scratch:
        scratch.write_bytes(content)


def keep_copies(*paths: Path) -> None:
    """Copy those that exist to NAME.kept-N. They share a number, so that they stay a set."""
    number = next(n for n in count(1) if not any(os.path.lexists(_kept(p, n)) for p in paths))
    copies = [shutil.copy2(path, _kept(path, number)) for path in paths if path.exists()]
    logger.warning("What was there is kept as %s.", " and ".join(map(str, copies)))


@contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Keep other runs from `path`, under any suffix. They are refused, not made to wait."""
    target = _behind_links(path)
    with ExitStack() as held:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(holding(target.parent / f"{_hidden_stem(target.stem)}.lock"))
        except HeldError as error:
            raise InputError(
                f"Another run is writing {path}. Wait for it to end, or choose another name"
                " with -o."
            ) from error
        except OSError as error:
            raise _unwritable(path, error) from error
        yield


def _behind_links(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _hidden_stem(name: str) -> str:
    """Short, since the name itself may be as long as the system allows."""
    return f".voiceclone-{zlib.crc32(os.fsencode(name)):08x}"


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path} cannot be written: {error.strerror}. Choose another place for the output."
    )


def _replaceable(path: Path) -> os.stat_result | None:
    """The status of the file that is there, if any. A rename would replace even what is refused."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        kind = "folder" if stat.S_ISDIR(status.st_mode) else "pipe or a device"
        raise InputError(f"{path} is a {kind}. Give the output a file name.")
    if not (status.st_mode & 0o222 and os.access(path, os.W_OK)):  # root has access to anything
        raise InputError(f"{path} is read-only. Make it writable, or choose another output name.")
    return status


@contextmanager
def _scratch_for(target: Path) -> Iterator[tuple[Path, IO[bytes]]]:
    """It is held while it is written, which tells it from one that a killed run left."""
    stem = _hidden_stem(target.name)
    for other in target.parent.glob(f"{stem}.*.part"):
        with suppress(HeldError, OSError), holding(other):
            pass
    with ExitStack() as held:
        while True:
            scratch = target.with_name(f"{stem}.{secrets.token_hex(4)}.part")
            with suppress(HeldError):  # another run swept it up in its first instant
                file = held.enter_context(holding(scratch))
                break
        yield scratch, file


def _set_permissions(scratch: Path, earlier: os.stat_result | None, extra_mode: int = 0) -> None:
    """Those of the `earlier` file, if there is one, narrowed as `no_wider_than` asks."""
    if earlier and hasattr(os, "chown"):
        for owner in (-1, earlier.st_uid):
            with suppress(OSError):  # only root may give a file away
                os.chown(scratch, owner, earlier.st_gid)
    own = scratch.stat()
    mode = (earlier or own).st_mode & 0o777 | extra_mode
    for original in _originals.get():
        others = original.st_mode & stat.S_IRWXO
        # Members of another group are strangers to the original.
        group = original.st_mode & stat.S_IRWXG if original.st_gid == own.st_gid else others << 3
        mode &= stat.S_IRWXU | group | others
    with suppress(OSError):  # some disks have no permissions
        scratch.chmod(mode)


def rename(source: Path, target: Path) -> None:
    """On Windows, a virus scanner holds a new file for a moment, and no one can replace it."""
    for seconds in _WAITS_FOR_A_SCANNER:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def _kept(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}.kept-{number}")


def _make_way(path: Path, scratch: Path) -> None:
    if not path.exists() or is_our_output(path) or filecmp.cmp(path, scratch, shallow=False):
        return
    for number in count(1):
        aside = _kept(path, number)
        with suppress(FileExistsError):
            aside.touch(exist_ok=False)
            break
    try:
        rename(path, aside)
    except OSError:
        aside.unlink()
        if path.exists():  # or else another run has just moved it
            raise
    else:
        logger.warning("%s was edited, or is not voiceclone's, so it is kept as %s.", path, aside)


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
    """Report the system's refusal in this block as a fault of `path`."""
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
