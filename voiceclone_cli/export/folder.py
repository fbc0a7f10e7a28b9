"""Putting an export into a folder, without harm to another export or to the user's files."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import msgspec

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.input import read_text, sha256_of
from voiceclone_cli.base.output import (
    check_output,
    claiming,
    is_our_output,
    keep_copies,
    write_bytes,
)
from voiceclone_cli.export.switch import settle, switch
from voiceclone_cli.tts.bundle import Bundle

_RECORD = ".voiceclone-export"


class _Entry(msgspec.Struct):
    voice: str
    target: str
    files: dict[str, str]  # the SHA-256 of each


class _Record(msgspec.Struct):
    """The exports with a model that a folder holds. It is switched together with their files."""

    format: Literal[1]
    exports: list[_Entry]


def write_export(
    bundle: Bundle, voice: str, target: str, folder: Path, inputs: Sequence[Path]
) -> list[Path]:
    """Replace only an earlier export of this `voice` for this `target`, and keep all else."""
    paths = [folder / name for name in bundle.files]
    for path in paths:
        check_output(path, inputs)
    if not bundle.has_model:  # one file, named after its voice
        [content] = bundle.files.values()
        if bundle.is_own and is_our_output(paths[0]) and paths[0].read_bytes() != content:
            keep_copies(paths[0])  # it may by now be the only copy of a voice
        write_bytes(paths[0], content, is_default_name=True)
        return paths
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in bundle.files.items()}
    try:
        with claiming(folder / _RECORD):
            settle(folder)
            _replace(bundle, _Entry(voice, target, digests), folder)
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
    exports = _exports_in(folder)
    present = _digests(folder, {name for entry in (new, *exports) for name in entry.files})
    changed = {name for name, digest in new.files.items() if present.get(name, digest) != digest}
    earlier = [e for e in exports if (e.voice, e.target) == (new.voice, new.target)]
    # An export that has lost a file was deleted by the user.
    others = [e for e in exports if e not in earlier and e.files.keys() <= present.keys()]
    foreign = [folder / name for name in sorted(changed - _unedited(exports, present))]

    for other in others:
        if changed & other.files.keys():
            raise _taken(folder, f"the export of {other.voice} for {other.target}")
    if any(map(is_our_output, foreign)):  # from a release that kept no record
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


def _digests(folder: Path, names: set[str]) -> dict[str, str]:
    """Of those that exist. A record may have come from anyone, so its names stay in the folder."""
    inside = (name for name in names if not Path(name).anchor and ".." not in Path(name).parts)
    return {name: sha256_of(folder / name) for name in inside if (folder / name).is_file()}


def _unedited(exports: list[_Entry], present: dict[str, str]) -> set[str]:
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
