"""Books to narrate. Each is a folder with the book as it came, its outline, and its audiobook."""

import threading
from pathlib import Path
from typing import Annotated

import msgspec

from voiceclone_cli.api.narrate import narrate
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.output import rename
from voiceclone_cli.config.settings import Speed
from voiceclone_cli.studio.engine import Engine
from voiceclone_cli.studio.storage import (
    Record,
    check_room,
    child,
    file_stem,
    new_folder,
    read_record,
    records_in,
    write_record,
)
from voiceclone_cli.studio.trash import Trash
from voiceclone_cli.studio.voices import own_file
from voiceclone_cli.studio.work import Work

MOST_BOOKS = 100
_RECORD = "book.json"


class Chapter(msgspec.Struct):
    number: int
    title: str
    seconds: float  # an estimate
    reason: str | None  # why it is left out, unless it is chosen


class Book(Record):
    file: str  # in the subfolder `source`
    title: str
    author: str
    chapters: list[Chapter]


class Narration(msgspec.Struct):
    voice: str
    chapters: list[Annotated[int, msgspec.Meta(ge=0)]]
    speed: Speed = 1


class Books:
    def __init__(self, folder: Path, engine: Engine, work: Work, trash: Trash) -> None:
        self._folder, self._engine, self._work, self._trash = folder, engine, work, trash
        self._starting = threading.Lock()

    def listing(self) -> list[dict[str, object]]:
        return [
            {"id": f.name, "title": b.title, "author": b.author, "job": self._work.view(f.name)}
            for f, b in records_in(self._folder, _RECORD, Book).items()
        ]

    def add(self, upload: Path) -> dict[str, str]:
        check_room(len(self.listing()), MOST_BOOKS, "books")
        outline = narrate(upload, dry_run=True, config=self._engine.settings)
        parts = sorted([*outline.chapters, *outline.left_out], key=lambda part: part.number)
        chapters = [Chapter(part.number, part.title, part.seconds, part.reason) for part in parts]
        (source := new_folder(self._folder) / "source").mkdir()
        rename(upload, source / upload.name)
        book = Book(upload.name, outline.title, outline.author, chapters)
        write_record(source.parent / _RECORD, book)
        return {"id": source.parent.name}

    def view(self, id: str) -> dict[str, object]:
        folder, book = self._open(id)
        state = {"job": self._work.view(id), "has_audio": _output(folder, book).exists()}
        return msgspec.structs.asdict(book) | state

    def start(self, id: str, body: Narration) -> None:
        (folder, book), voice = self._open(id), self._engine.voice(body.voice)
        if not body.chapters:
            raise InputError("No chapter is chosen. Tick at least one.")
        options, file = self._engine.options, voice.file
        is_in_pack = file and not own_file(voice)
        with self._starting:
            self.end(id)
            self._work.jobs.start(
                "narrate",
                id,
                book=child(folder / "source", book.file),
                output=_output(folder, book),
                chapters=",".join(map(str, sorted(set(body.chapters)))),
                voice=voice.name if is_in_pack else file or voice.name,
                voices=options.folder,  # so that a mark in the book cannot name a path
                presets=file if is_in_pack else options.presets,
                model=options.model,
                speed=None if body.speed == 1 else body.speed,
                lexicon=self._engine.speakers.lexicon,
            )

    def end(self, id: str) -> None:
        """Go back to choosing. What was spoken stays in the cache, and is used again."""
        if job := self._work.on(id):
            self._work.jobs.forget(job)

    def audio(self, id: str) -> Path:
        folder, book = self._open(id)
        return child(folder, _output(folder, book).name)

    def delete(self, id: str) -> dict[str, str]:
        folder, book = self._open(id)
        self.end(id)
        return self._trash.put(f"The book {book.title}", [folder])

    def _open(self, id: str) -> tuple[Path, Book]:
        folder = child(self._folder, id)
        return folder, read_record(folder / _RECORD, Book)


def _output(folder: Path, book: Book) -> Path:
    return folder / f"{file_stem(book.title)}.m4b"
