"""The studio's plain files: their names, and the JSON records that describe them."""

import os
import re
import secrets
import time
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.names import folded
from voiceclone_cli.base.output import write_bytes

FORMAT_VERSION = 1
MOST_NAME = 50  # characters; at four bytes each, there is still room for a number and endings

# What some file system forbids, control characters, and those that reverse a name on screen.
_FORBIDDEN = re.compile(r'[\\/:*?"<>|\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(?i)(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))")  # Windows' own names


class MissingError(InputError):
    def __init__(self) -> None:
        super().__init__("That is no longer there. Reload the page.")


class Record(msgspec.Struct, kw_only=True):
    version: int = FORMAT_VERSION
    created: float = msgspec.field(default_factory=time.time)


RecordT = TypeVar("RecordT", bound=Record)


def read_record(path: Path, form: type[RecordT]) -> RecordT:
    try:
        record = msgspec.json.decode(path.read_bytes(), type=form)
    except FileNotFoundError:
        raise MissingError from None
    except ValueError as error:
        raise InputError(f"{path} is damaged. Put back a copy of it.") from error
    if record.version != FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer voiceclone. Upgrade voiceclone.")
    return record


def write_record(path: Path, record: Record) -> None:
    write_bytes(path, msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def records_in(folder: Path, name: str, form: type[RecordT]) -> dict[Path, RecordT]:
    """The record called `name` of each subfolder that has one, the oldest first."""

    def readable() -> Iterator[tuple[Path, RecordT]]:
        for path in folder.glob(f"*/{name}"):
            try:
                yield path.parent, read_record(path, form)
            except InputError as error:
                notify("left out", error.message)

    return dict(sorted(readable(), key=lambda item: item[1].created))


def new_folder(parent: Path) -> Path:
    """Its name is an id. Its record is written last, and until then it is not listed."""
    (folder := parent / secrets.token_hex(6)).mkdir(0o700, parents=True)
    return folder


def child(folder: Path, name: str) -> Path:
    """The entry of that name. Only a listed one is found, so no name leads out of the folder."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if name in (path.name for path in folder.iterdir()):
            return folder / name
    raise MissingError


def file_stem(text: str) -> str:
    """The nearest to `text` that every system takes for the name of a visible file."""
    words = _FORBIDDEN.sub(" ", unicodedata.normalize("NFC", text)).split()
    stem = " ".join(words).lstrip(". ")[:MOST_NAME].rstrip(". ") or "Untitled"
    return f"_{stem}" if _DEVICE.match(stem) else stem


def file_name(text: str) -> str:
    """As `file_stem`, but a short suffix is kept."""
    stem, suffix = os.path.splitext(text)  # noqa: PTH122 (a Path would drop all before a slash)
    is_suffix = re.fullmatch(r"\.[A-Za-z0-9]{1,12}", suffix)
    return file_stem(stem) + suffix.lower() if is_suffix else file_stem(text)


def typed_name(text: str) -> str:
    """A name that a person chose. It is refused if it would have to change."""
    if (name := " ".join(unicodedata.normalize("NFC", text).split())) != file_stem(name):
        raise InputError(
            f"Choose a name of 1 to {MOST_NAME} characters, with no full stop at either end, and"
            ' none of these signs: \\ / : * ? " < > |'
        )
    return name


def free_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or else "`name` 2", "`name` 3" and so on."""
    used = set(map(folded, taken))
    names = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(each for each in names if folded(each) not in used)


def check_room(present: int, most: int, things: str) -> None:
    if present >= most:
        raise InputError(f"There is room for {most:,} {things}. Delete one first.")
