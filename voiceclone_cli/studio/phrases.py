"""The phrase board. Each phrase is a folder with its audio made ahead, so that it plays at once."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated
from zipfile import ZipFile

import msgspec

from voiceclone_cli.audio.io.encoding import within_range
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.io.writing import stream_audio
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.names import folded
from voiceclone_cli.base.output import rename
from voiceclone_cli.studio.engine import Engine
from voiceclone_cli.studio.presets import shown_as
from voiceclone_cli.studio.storage import (
    Record,
    check_room,
    child,
    file_stem,
    free_name,
    new_folder,
    read_record,
    records_in,
    write_record,
)
from voiceclone_cli.studio.trash import Trash

MOST_PHRASES, MOST_CHARACTERS, MOST_MINUTES = 1000, 500, 5
_RECORD, _AUDIO = "phrase.json", "phrase.wav"
_SILENT = 10 ** (-60 / 20)


class Phrase(Record):
    text: str
    category: str
    voice: str | None  # None for the person's own recording


class NewPhrase(msgspec.Struct):
    text: str
    category: Annotated[str, msgspec.Meta(max_length=50)] = ""
    voice: str = ""


class Phrases:
    def __init__(self, folder: Path, engine: Engine, trash: Trash) -> None:
        self._folder, self._engine, self._trash = folder, engine, trash

    def listing(self) -> list[dict[str, object]]:
        return [
            msgspec.structs.asdict(phrase)
            | {"id": folder.name, "speaker": phrase.voice and shown_as(phrase.voice).title}
            for folder, phrase in self._all().items()
        ]

    def add_spoken(self, body: NewPhrase, scratch: Path) -> dict[str, str]:
        phrase = self._checked(body, body.voice)
        self._engine.write_speech(scratch / _AUDIO, phrase.text, body.voice)
        return self._store(phrase, scratch / _AUDIO)

    def add_recorded(self, upload: Path, query: NewPhrase, scratch: Path) -> dict[str, str]:
        """A real recording, so it is not marked as synthetic."""
        phrase, sound = self._checked(query, None), read_audio(upload)
        if sound.seconds > MOST_MINUTES * 60:
            raise InputError(f"A phrase may last {MOST_MINUTES} minutes. Use a shorter recording.")
        if sound.format.rms < _SILENT:
            raise InputError("The recording is silent. Check the microphone, and try again.")
        samples = within_range(sound.samples)
        stream_audio(scratch / _AUDIO, [samples], sound.rate, bits=16, synthetic=False)
        return self._store(phrase, scratch / _AUDIO)

    def audio(self, id: str) -> Path:
        return child(child(self._folder, id), _AUDIO)

    def delete(self, id: str) -> dict[str, str]:
        folder = child(self._folder, id)
        text = read_record(folder / _RECORD, Phrase).text
        return self._trash.put(f"The phrase “{text}”", [folder])

    def export(self, scratch: Path) -> Path:
        """A zip with a folder for each category, where each WAV has its text beside it."""
        names: dict[str, list[str]] = defaultdict(list)
        with ZipFile(archive := scratch / "Phrases.zip", "w") as packed:
            for folder, phrase in self._all().items():
                category = file_stem(phrase.category)
                taken = names[folded(category)]
                taken.append(name := free_name(file_stem(phrase.text), taken))
                packed.write(folder / _AUDIO, f"{category}/{name}.wav")
                packed.writestr(f"{category}/{name}.txt", f"{phrase.text}\n")
        return archive

    def _all(self) -> dict[Path, Phrase]:
        return records_in(self._folder, _RECORD, Phrase)

    def _checked(self, new: NewPhrase, voice: str | None) -> Phrase:
        check_room(len(self._all()), MOST_PHRASES, "phrases")
        if not new.text.strip():
            raise InputError("The phrase has no words. Type them first.")
        if len(new.text) > MOST_CHARACTERS:
            raise InputError(f"A phrase may have {MOST_CHARACTERS} characters. Shorten it.")
        return Phrase(new.text.strip(), " ".join(new.category.split()) or "General", voice)

    def _store(self, phrase: Phrase, audio: Path) -> dict[str, str]:
        rename(audio, (folder := new_folder(self._folder)) / _AUDIO)
        write_record(folder / _RECORD, phrase)
        return {"id": folder.name}
