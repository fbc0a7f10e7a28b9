"""Putting an export into a folder, without harm to another export or to the user's files."""

import hashlib
from pathlib import Path
from typing import Literal

import msgspec

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.input import read_text, sha256_of
from voiceclone_cli.base.names import folded
from voiceclone_cli.base.output import (
    check_output,
    claiming,
    is_our_output,
    keep_copies,
)
from voiceclone_cli.export.switch import settle, switch
from voiceclone_cli.tts.bundle import Bundle

_RECORD = ".voiceclone-export"


class _Entry(msgspec.Struct):
    voice: str
    target: str
    files: dict[str, str]  # the SHA-256 of each


class _Record(msgspec.Struct):
    """The exports that a folder holds. It is switched together with their files."""

    format: Literal[1]
    exports: list[_Entry]


def write_export(bundle: Bundle, voice: Path, target: str, folder: Path) -> list[Path]:
    """Write all of `bundle` or none. It replaces only an export of this `voice` and `target`."""
    paths = [folder / name for name in bundle.files]
    for path in paths:
        check_output(path, [voice, *bundle.copied])
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in bundle.files.items()}
    try:
        with claiming(folder / _RECORD):
            settle(folder)
            _replace(bundle, _Entry(voice.stem, target, digests), folder)
    except InputError:
        raise
    except (OSError, VoicecloneError) as error:
        cause = getattr(error.__cause__ or error, "strerror", error)
        raise VoicecloneError(
            f"The export could not be written into {folder}: {cause}. Free some space, close any"
            " program that uses its files, or choose another folder."
        ) from error
    return paths


def _replace(bundle: Bundle, new: _Entry, folder: Path) -> None:
    """Refuse to spoil another export, keep copies of the user's files, and switch."""
    exports = _exports_in(folder)
    present = _digests(folder, {name for entry in (new, *exports) for name in entry.files})
    changed = {name for name, digest in new.files.items() if present.get(name, digest) != digest}
    earlier = [e for e in exports if (e.voice, e.target) == (new.voice, new.target)]
    others = [e for e in exports if e not in earlier and _own_files(e, exports) & present.keys()]
    foreign = [folder / name for name in sorted(changed - _unedited(exports, present))]

    for other in others:
        if _clash(new, other):
            raise _taken(folder, f"the export of {other.voice} for {other.target}")
    if bundle.copied and any(map(is_our_output, foreign)):  # from a release that kept no record
        raise _taken(folder, "an earlier export")
    if bundle.voice_files and any(name.endswith(".onnx") for name in changed):
        for path in folder.glob(bundle.voice_files):
            if path.name not in present:
                raise _taken(folder, f"the voice {path.stem}")

    if foreign:
        keep_copies(*foreign)
    record = _Record(1, [*others, new])
    stale = _unedited(earlier, present) - {name for e in record.exports for name in e.files}
    switch(folder, bundle.files | {_RECORD: msgspec.json.encode(record)}, stale)


def _clash(new: _Entry, other: _Entry) -> bool:
    """Whether they want one file with two contents or two spellings, on a disk that ignores case.

    Any disk is treated so, since exports are made to be copied elsewhere.
    """
    theirs = {folded(name) for name in other.files}
    return any(folded(name) in theirs for name, _ in new.files.items() - other.files.items())


def _own_files(export: _Entry, exports: list[_Entry]) -> set[str]:
    """The files that no other export lists, or else all. It is deleted once these are gone."""
    shared = {name for other in exports if other is not export for name in other.files}
    return export.files.keys() - shared or set(export.files)


def _digests(folder: Path, names: set[str]) -> dict[str, str]:
    """The SHA-256 of each named file in `folder`. A record's names may not lead out of it."""
    inside = (name for name in names if not Path(name).anchor and ".." not in Path(name).parts)
    return {name: sha256_of(folder / name) for name in inside if (folder / name).is_file()}


def _unedited(exports: list[_Entry], present: dict[str, str]) -> set[str]:
    """The names of the files that are still as `exports` wrote them."""
    return {name for entry in exports for name, _ in entry.files.items() & present.items()}


def _exports_in(folder: Path) -> list[_Entry]:
    if not (path := folder / _RECORD).exists():
        return []
    try:
        return msgspec.json.decode(read_text(path), type=_Record).exports
    except msgspec.DecodeError as error:
        raise InputError(
            f"{path} is damaged, or from a newer voiceclone. Export into another folder."
        ) from error


def _taken(folder: Path, by: str) -> InputError:
    return InputError(
        f"{folder} holds {by}, which this export would spoil. Give each export a folder of its own,"
        " or delete the earlier one."
    )
