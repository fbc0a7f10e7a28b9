"""Atomic output: a file appears whole or not at all, and no file of the user's is lost."""

import errno
import filecmp
import os
import secrets
import shutil
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path
from typing import IO

from voiceclone_cli.base.cache import Entry
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import sha256_of
from voiceclone_cli.base.locks import HeldError, holding, make_movable
from voiceclone_cli.base.remedies import give

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)  # encoders report only the last
_WAITS_FOR_A_SCANNER = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6)  # seconds

_originals: ContextVar[tuple[os.stat_result, ...]] = ContextVar("originals", default=())


@contextmanager
def no_wider_than(sources: Iterable[Path]) -> Iterator[None]:
    """Files written in this block get no wider permissions than any of the `sources` has."""
    statuses = [source.stat() for source in sources if os.path.isfile(source)]
    token = _originals.set((*_originals.get(), *statuses))
    try:
        yield
    finally:
        _originals.reset(token)


def refuse_an_input(output: Path, inputs: Iterable[Path]) -> None:
    """Raise if `output` is one of the `inputs`, even under another name or through a link."""
    if os.path.exists(output) and any(os.path.exists(p) and output.samefile(p) for p in inputs):
        raise InputError(f"{output} is also an input. Choose another output name.")


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse, before any long work, an output that could not be written or must not be."""
    try:
        refuse_an_input(path, inputs)
        _replaceable(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        # Not `tempfile`, which on Windows retries for hours in a folder that is not writable.
        with _scratch_for(_real_path(path)):
            pass
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def replacing(path: Path, is_default_name: bool = False) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block ends without error.

    If the user did not choose the name (`is_default_name`), a file that has it is moved aside,
    unless it is our own unchanged output.
    """
    try:
        earlier = _replaceable(path)
        is_users_link = is_default_name and path.is_symlink() and not is_our_output(path)
        target = path if is_users_link else _real_path(path)
        with _scratch_for(target) as (scratch, file):
            # From the start, so that what is private is never readable.
            _set_permissions(scratch, earlier, stat.S_IRUSR | stat.S_IWUSR)
            yield scratch
            with scratch.open("r+b") as written:
                os.fsync(written.fileno())
            _set_permissions(scratch, earlier)
            if is_default_name:
                _make_way(path, scratch)
            digest = sha256_of(scratch) if is_default_name else None
            make_movable(file)
            rename(scratch, target)
        if digest:
            _record_of(path).write(digest.encode())
    except OSError as error:
        remedy = "Free some space or choose" if error.errno in _NO_ROOM else "Choose"
        raise VoicecloneError(
            f"{path} could not be written: {error.strerror}. {remedy} another place; any earlier"
            " file of that name is untouched."
        ) from error


def write_bytes(path: Path, content: bytes, is_default_name: bool = False) -> None:
    with replacing(path, is_default_name) as scratch:
        scratch.write_bytes(content)


def is_our_output(path: Path) -> bool:
    """Whether `path` is still what we last wrote under that default name.

    It goes by content, since editors keep a file's tags, and some keep its size and date.
    """
    digest = _record_of(path).read()
    with suppress(InputError):
        return digest is not None and digest == sha256_of(path).encode()
    return False


def _record_of(path: Path) -> Entry:
    return Entry("outputs", os.path.realpath(path))


def keep_copies(*paths: Path) -> None:
    """Copy those that exist to NAME.kept-N. They share a number, so that they stay a set."""
    number = next(n for n in count(1) if not any(os.path.lexists(_kept(p, n)) for p in paths))
    copies = [shutil.copy2(path, _kept(path, number)) for path in paths if path.exists()]
    notify("kept", f"What was there is kept as {' and '.join(map(str, copies))}.")


@contextmanager
def claiming(path: Path) -> Iterator[None]:
    """Lock `path`, whatever its suffix. Another run that claims it gets an error at once."""
    target = _real_path(path)
    with ExitStack() as held:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(holding(target.parent / f"{_hidden_stem(target.stem)}.lock"))
        except HeldError as error:
            raise InputError(
                f"Another run is writing {path}. Wait for it to end.",
                give("output", to="choose another name"),
            ) from error
        except OSError as error:
            raise _unwritable(path, error) from error
        yield


def _real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _hidden_stem(name: str) -> str:
    """A short stem for lock and scratch files, since `name` may be as long as a name can be."""
    return f".voiceclone-{zlib.crc32(os.fsencode(name)):08x}"


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"{path} cannot be written: {error.strerror}. Choose another place for the output."
    )


def _replaceable(path: Path) -> os.stat_result | None:
    """The status of the file at `path`, if any. Raises for what a rename must not replace."""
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
    """A locked scratch file beside `target`. Unlocked ones, left by killed runs, are removed."""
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
    """Copy the `earlier` file's owner and mode, if any, narrowed as `no_wider_than` asks."""
    if earlier and hasattr(os, "chown"):
        for owner in (-1, earlier.st_uid):
            with suppress(OSError):  # only root may give a file away
                os.chown(scratch, owner, earlier.st_gid)
    own = scratch.stat()
    mode = (earlier or own).st_mode & 0o777 | extra_mode
    for original in _originals.get():
        others = original.st_mode & stat.S_IRWXO
        # If the groups differ, the new file's group counts as the original's others.
        group = original.st_mode & stat.S_IRWXG if original.st_gid == own.st_gid else others << 3
        mode &= stat.S_IRWXU | group | others
    with suppress(OSError):  # some disks have no permissions
        scratch.chmod(mode)


def rename(source: Path, target: Path) -> None:
    """Rename, with retries: on Windows, a virus scanner locks a new file for a moment."""
    for seconds in _WAITS_FOR_A_SCANNER:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


def _kept(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}.kept-{number}")


def _make_way(path: Path, scratch: Path) -> None:
    """Rename a file that we did not write to NAME.kept-N."""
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
        notify("kept", f"{path} was edited, or is not voiceclone's, so it is kept as {aside}.")
