"""The voices that can be listed: those in a folder, then the presets of the installed models."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.speech.voices import Speaker, Voices, only_one
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.voice import Voice, is_finished, tell_if_unfinished
from voiceclone_cli.tts.voice_files import family_of, files_called, read_voices, voice_files_in


@dataclass(frozen=True)
class Listed:
    name: str
    model: str  # such as supertonic-3
    language: str
    adapted: bool
    file: Path | None  # None for a preset
    finished: bool  # False if its enrollment was stopped


class Library:
    """It follows the folder as files come and go, and reads again only those that change.

    A model that was chosen has the presets, and speaks every file that suits it.
    """

    def __init__(self, voices: Voices, folder: Path | None) -> None:
        self._voices, self._folder = voices, folder
        self._files: dict[Path, tuple[object, list[Listed]]] = {}  # with the stamp of each
        self._read = lru_cache(8)(lambda path, stamp: read_voices(path))
        self._presets: list[tuple[Listed, Speaker]] = []
        self._lock = threading.Lock()

    def entries(self) -> list[Listed]:
        """Files that differ only in their endings are listed with those endings."""
        with self._lock:
            earlier, self._files = self._files, {}
            for path in voice_files_in(self._folder) if self._folder else ():
                stamp = _stamp(path)
                is_known = path in earlier and earlier[path][0] == stamp
                self._files[path] = earlier[path] if is_known else (stamp, self._entries_of(path))
            if not self._presets:  # the first model may be installed while this lives
                self._presets = [(self._entry(s, None, m), s) for s, m in self._preset_speakers()]
            uses = Counter(path.stem for path, (_, found) in self._files.items() if len(found) == 1)
            return [
                replace(entry, name=path.name) if len(found) == 1 and uses[path.stem] > 1 else entry
                for path, (_, found) in self._files.items()
                for entry in found
            ] + [entry for entry, _ in self._presets]

    def find(self, name: str) -> Speaker | None:
        """The first listed voice of that name, so a name never leads to a path.

        A file of that name that cannot be read is an error, so that no other voice stands in.
        """
        entries = self.entries()
        if files := [path for path in list(self._files) if path.stem == name]:
            file = only_one(name, files_called(files[0].with_name(name)) or files)
            self._read(file, _stamp(file))
        for entry in entries:
            if entry.name == name and entry.file:
                voices = self._read(entry.file, _stamp(entry.file))
                return self._speaker(name, voices.get(name) or voices[entry.file.stem])
        return next((speaker for entry, speaker in self._presets if entry.name == name), None)

    def _preset_speakers(self) -> Iterator[tuple[Speaker, str]]:
        voices = self._voices
        if voices.preset_place:
            sources = [voices.default_source()]
        else:
            sources = [voices.chosen_model] if voices.chosen_model else [*voices.models.installed()]
        for source in sources:
            model = voices.models.open(source).name
            try:
                presets = voices.presets(source)
            except InputError:  # as when the hub refused them. Files can still speak.
                if voices.preset_place:
                    raise
                remedy = run_command(f"models download {model}", to="get them")
                notify("left out", f"{model} has no presets that can be read.", remedy)
            else:
                yield from ((voices.speaker(n, v, source), model) for n, v in presets.items())

    def _entries_of(self, path: Path) -> list[Listed]:
        try:
            voices = self._read(path, _stamp(path)) if family_of(path) else {}
        except InputError as error:
            notify("left out", f"Skipping a file: {error.message}", *error.remedies)
            return []
        entries = []
        for name, voice in voices.items():
            tell_if_unfinished(path, voice)
            entries.append(self._entry(self._speaker(name, voice), path, self._model_name(voice)))
        return entries

    def _entry(self, speaker: Speaker, file: Path | None, model: str) -> Listed:
        voice = speaker.voice
        adapted = families()[voice.family].has_adapter(voice)
        return Listed(speaker.name, model, speaker.lang, adapted, file, is_finished(voice))

    def _speaker(self, name: str, voice: Voice) -> Speaker:
        return self._voices.speaker(name, voice, self._source(voice))

    def _source(self, voice: Voice) -> PathLike:
        models, chosen = self._voices.models, self._voices.chosen_model
        return chosen if chosen and models.suits(chosen, voice) else models.for_voice(voice)

    def _model_name(self, voice: Voice) -> str:
        """Found without a download."""
        models, source = self._voices.models, self._source(voice)
        if "model" in voice.metadata:
            return str(voice.metadata["model"])
        is_at_hand = source == self._voices.chosen_model or source in models.installed()
        return models.open(source).name if is_at_hand else str(source)


def _stamp(path: Path) -> object:
    """Changes when the file does, or when one that it may depend on comes or goes beside it."""
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_mtime_ns, status.st_size, path.parent.stat().st_mtime_ns
    return None
