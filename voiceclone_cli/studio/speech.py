"""Speech to keep as a file, and the lexicon that corrects how words are said."""

import threading
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import read_text
from voiceclone_cli.base.output import replacing, write_bytes
from voiceclone_cli.config.settings import Speed
from voiceclone_cli.studio.engine import Engine
from voiceclone_cli.studio.storage import check_room, file_stem
from voiceclone_cli.text.lexicon import Lexicon

MOST_PRONUNCIATIONS = 2000
_HEADING = "# Pronunciations, as `word = respelling` or `word = /phonemes/`\n"


class Speech(msgspec.Struct):
    text: Annotated[str, msgspec.Meta(pattern=r"\S")]
    voice: str
    speed: Speed = 1
    format: Literal["wav", "mp3"] = "wav"


class Pronunciation(msgspec.Struct):
    word: str
    said: str = ""  # empty removes the word


def speech_file(engine: Engine, body: Speech, scratch: Path) -> Path:
    path = scratch / f"{file_stem(body.text)}.{body.format}"
    engine.write_speech(path, body.text, body.voice, body.speed)
    return path


class Pronunciations:
    """A lexicon file, as the commands read it. Lines that are not changed stay as they are."""

    def __init__(self, path: Path) -> None:
        self._path, self._changing = path, threading.Lock()
        if not path.exists():
            write_bytes(path, _HEADING.encode())

    def listing(self) -> list[Pronunciation]:
        return [entry for entry in map(_entry, self._lines()) if entry]

    def set(self, body: Pronunciation) -> None:
        word, said = (" ".join(text.split()) for text in (body.word, body.said))
        if not word or "=" in word + said or "#" in word + said:
            raise InputError("Give a word and how it sounds, without the signs = and #.")
        with self._changing, replacing(self._path) as draft:
            lines = [line for line in self._lines() if not (e := _entry(line)) or e.word != word]
            if said:
                check_room(len(lines) - 1, MOST_PRONUNCIATIONS, "pronunciations")
                lines.append(f"{word} = {said}")
            draft.write_text("".join(f"{line}\n" for line in lines), "utf-8")
            try:
                Lexicon.read(draft)
            except InputError as error:
                _, _, cause = error.message.partition("cannot be used. ")
                raise InputError(f"That cannot be used. {cause}", *error.remedies) from error

    def _lines(self) -> list[str]:
        return read_text(self._path).splitlines()


def _entry(line: str) -> Pronunciation | None:
    word, _, said = map(str.strip, line.replace("\t", "=").partition("="))
    return Pronunciation(word, said) if said and not word.startswith("#") else None
