"""The store of spoken pieces, by which a book goes on after an interruption or an edit."""

import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import soundfile

from voiceclone_cli.audio.editing.trim import trimmed
from voiceclone_cli.audio.io.writing import flac_bytes
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.cache import Entry, cache_folder, content_digest
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.output import rename
from voiceclone_cli.parallel.threads import spread
from voiceclone_cli.speech.plan import Utterance
from voiceclone_cli.speech.voices import Speaker

FORMAT = 2  # 16-bit FLAC with no silence at its ends. Raise it if a chunk comes to sound different.
_KIND = "narration"


class Pieces:
    """A piece is named by all that its sound depends on, whichever book or chapter it is in."""

    def __init__(self) -> None:
        self.folder = cache_folder() / _KIND
        self._was_made: dict[str, bool] = {}  # in this run, for each piece that it has used
        self._identity = cache(_identity)

    @property
    def made(self) -> int:
        return sum(self._was_made.values())

    @property
    def reused(self) -> int:
        return len(self._was_made) - self.made

    def size(self) -> int:
        """Of the whole folder, in bytes."""
        with suppress(OSError), os.scandir(self.folder) as entries:
            return sum(entry.stat().st_size for entry in entries)
        return 0

    def path(self, utterance: Utterance) -> Path:
        speaker = self._identity(utterance.speaker)
        return Entry(_KIND, FORMAT, speaker, utterance.speed, utterance.chunk).path

    def make(self, utterances: Sequence[Utterance], on_done: Callable[[Utterance], object]) -> None:
        """Speak those that are not stored, one on each thread. `on_done` hears of every one."""
        missing: dict[Path, Utterance] = {}
        for utterance in utterances:
            path = self.path(utterance)
            if path not in missing and not path.is_file():
                missing[path] = utterance
            else:
                self._was_made.setdefault(path.name, False)
                on_done(utterance)
        for model in {utterance.speaker.model for utterance in missing.values()}:
            model.load()

        def work(utterance: Utterance) -> None:
            self._speak(utterance)
            on_done(utterance)

        # The longest first, so that no core is left waiting for the last.
        spread(work, sorted(missing.values(), key=lambda utterance: -len(utterance.chunk.text)))

    def sound(self, utterance: Utterance) -> Sound:
        """A piece that has been damaged or deleted is made again."""
        with suppress(OSError, soundfile.LibsndfileError):
            return self._read(utterance)
        self._speak(utterance)
        return self._read(utterance)

    def keep(self, path: Path, content: bytes) -> None:
        """Whole or not at all, and readable only by the user: it is speech in someone's voice."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            handle, scratch = tempfile.mkstemp(".part", dir=self.folder)
            try:
                with os.fdopen(handle, "wb") as file:
                    file.write(content)
                rename(Path(scratch), path)
            finally:
                Path(scratch).unlink(missing_ok=True)
        except OSError as error:
            raise VoicecloneError(
                f"The speech could not be kept in {self.folder}: {error.strerror}. Free some space,"
                " or set VOICECLONE_CACHE to another folder."
            ) from error

    def _speak(self, utterance: Utterance) -> None:
        path = self.path(utterance)
        chunk = replace(utterance.chunk, runs_on=True)  # a book's pauses are added later
        sound = trimmed(utterance._replace(chunk=chunk).speak())
        self.keep(path, flac_bytes(sound, synthetic=True))
        self._was_made[path.name] = True

    def _read(self, utterance: Utterance) -> Sound:
        with self.path(utterance).open("rb") as file:
            return Sound(*soundfile.read(file, dtype="float32"))


def _identity(speaker: Speaker) -> str:
    return f"{content_digest(speaker.model.files)} {speaker.model.playback} {speaker.voice.digest}"
