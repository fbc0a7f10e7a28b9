"""Deleting with a way back. Files are moved aside, and stay there until the user says."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.names import folded
from voiceclone_cli.base.output import rename
from voiceclone_cli.studio.storage import (
    Record,
    child,
    new_folder,
    read_record,
    records_in,
    write_record,
)
from voiceclone_cli.studio.work import Work

_RECORD = "deleted.json"


class Deleted(Record):
    title: str
    place: str  # the folder that the files came from, relative to the voices folder


class Trash:
    def __init__(self, folder: Path, voices: Path, work: Work) -> None:
        self._folder, self._voices, self._work = folder, voices, work

    def listing(self) -> list[dict[str, object]]:
        entries = reversed(records_in(self._folder, _RECORD, Deleted).items())
        return [{"id": f.name, "title": d.title, "deleted": d.created} for f, d in entries]

    def put(self, title: str, paths: Sequence[Path]) -> dict[str, str]:
        """Take those of `paths` that exist, which share a folder. Returns the id to restore."""
        entry, place = new_folder(self._folder), paths[0].parent.relative_to(self._voices)
        (entry / "files").mkdir()
        write_record(entry / _RECORD, Deleted(title, place.as_posix()))  # first, in case of a kill
        for path in filter(os.path.lexists, paths):
            rename(path, entry / "files" / path.name)
        return {"deleted": entry.name}

    def from_folder(self, place: Path) -> list[Path]:
        """The files that would go back there."""
        entries = records_in(self._folder, _RECORD, Deleted).items()
        return [p for f, d in entries if self._voices / d.place == place for p in f.glob("files/*")]

    def restore(self, id: str) -> None:
        entry = child(self._folder, id)
        deleted, files = read_record(entry / _RECORD, Deleted), list(entry.glob("files/*"))
        place = self._voices / deleted.place
        if not (place.is_dir() and place.resolve().is_relative_to(self._voices.resolve())):
            raise InputError("The recordings that this belongs to are deleted. Restore them first.")
        if any(os.path.lexists(place / file.name) for file in files):
            raise InputError("Something else has that name now. Rename it, and then try again.")
        in_use = {folded(str(file)) for file in self._work.files_in_use()}
        if any(
            folded(str(place / file.name)) in in_use for file in files
        ):  # a fit would replace it
            raise InputError(
                "A voice is being made under that name. Discard it, or finish and rename it, and"
                " then try again."
            )
        for file in files:
            rename(file, place / file.name)
        shutil.rmtree(entry)

    def erase(self, id: str) -> None:
        shutil.rmtree(child(self._folder, id))
