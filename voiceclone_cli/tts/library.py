"""The voices at hand: those in a folder, then the presets of the installed models."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike, reading
from voiceclone_cli.config.settings import Config
from voiceclone_cli.store.catalog import Located, choose, find
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.kokoro.languages import preset_language
from voiceclone_cli.tts.kokoro.voice_file import read_pack
from voiceclone_cli.tts.loading import (
    READABLE_SUFFIXES,
    ambiguous,
    files_called,
    is_adapted,
    model_for_voice,
    open_model,
    read_voice,
)
from voiceclone_cli.tts.voice import (
    Voice,
    adapter_path,
    family_of,
    sidecar,
    stored_metadata,
    unfinished_note,
)

logger = logging.getLogger(__name__)


class UnknownVoiceError(InputError):
    """A name stands for no voice, or for several."""


@dataclass(frozen=True)
class Entry:
    name: str
    model: str  # such as supertonic-3
    source: str  # the name or path to open that model by
    language: str
    adapted: bool
    finished: bool
    file: Path | None  # None for a preset
    voice: Voice | Path  # a file of one voice is read only to speak, to save memory


class Library:
    """With `model`, the presets are that model's, and so is every file that it can speak."""

    def __init__(
        self,
        folder: Path | None,
        model: PathLike | None,
        config: Config,
        presets: Path | None = None,
    ) -> None:
        self._folder, self._config, self._preset_path = folder, config, presets
        self._models = {
            located.name: open_model(located, config) for located in _installed(model, config)
        }
        self._chosen = None if model is None else next(iter(self._models))
        self._read: dict[Path, tuple[object, list[Entry]]] = {}
        self._lock = threading.Lock()

    def entries(self) -> list[Entry]:
        """As the folder is now. Only files that have changed are read again.

        Files that differ only in their endings are listed with those endings.
        """
        with self._lock:
            earlier, self._read = self._read, {}
            for path in voice_files_in(self._folder) if self._folder else ():
                stamp = _stamp(path)
                is_known = path in earlier and earlier[path][0] == stamp
                self._read[path] = earlier[path] if is_known else (stamp, self._entries_of(path))
            found = [entry for _, entries in self._read.values() for entry in entries]
            uses = Counter(entry.name for entry in found if isinstance(entry.voice, Path))
            return [
                replace(e, name=e.voice.name)
                if isinstance(e.voice, Path) and uses[e.name] > 1
                else e
                for e in found
            ] + self._presets

    def find(self, name: str) -> Entry | None:
        """The listed voice of that name, so a name never leads to a path.

        A file of that name that cannot be read is an error, so that no other voice stands in.
        """
        entries = self.entries()
        if files := [path for path in list(self._read) if path.stem == name]:
            if len(voices := files_called(files[0].with_name(name)) or files) > 1:
                raise UnknownVoiceError(str(ambiguous(name, voices)))
            if not any(entry.file == voices[0] for entry in entries):
                raise InputError(f"{voices[0]} is not a voice that can be read.")
        return next((entry for entry in entries if entry.name == name), None)

    def source_of(self, path: Path) -> str:
        """The name or path of the model that speaks the voices in a file."""
        kind = str(stored_metadata(path).get("model", family_of(path) or "supertonic"))
        fitting = [source for source, model in self._models.items() if model.name.startswith(kind)]
        if self._chosen in fitting:
            return str(self._chosen)
        if named := model_for_voice(path, self._config):
            return named
        for source in fitting:  # other tools' Supertonic files do not say which version they suit
            with suppress(InputError):
                self._models[source].read_voice(path)
                return source
        return "supertonic-3"

    @cached_property
    def _presets(self) -> list[Entry]:
        if (given := self._preset_path) is not None:
            files = [given] if given.is_file() else voice_files_in(given)
            return [replace(e, file=None) for file in files for e in self._entries_of(file)]
        return [
            self._entry(name, voice, source)
            for source, opened in self._models.items()
            for name, voice in _presets_of(opened, self._config)
        ]

    def _entries_of(self, path: Path) -> list[Entry]:
        try:
            if (family := family_of(path)) is None:
                return []  # such as a voice's metadata
            if family == "kokoro" and len(pack := read_pack(path)) > 1:
                return [self._entry(n, v, self.source_of(path), path) for n, v in pack.items()]
            voice = read_voice(path)
            if note := unfinished_note(path, voice):
                logger.warning("%s", note)
            return [replace(self._entry(path.stem, voice, self.source_of(path), path), voice=path)]
        except InputError as error:
            logger.warning("Skipping a file: %s", error)
            return []

    def _entry(self, name: str, voice: Voice, source: str, file: Path | None = None) -> Entry:
        unstated = self._models[source].name if source in self._models else source
        model = str(voice.metadata.get("model", unstated))
        language = language_of(name, voice) or self._config.say.lang
        finished = bool(voice.metadata.get("finished", True))
        return Entry(name, model, source, language, is_adapted(voice), finished, file, voice)


def voice_files_in(folder: Path) -> list[Path]:
    """A link to nothing counts, since it is a voice that has gone missing."""
    with reading(folder):
        paths = sorted(folder.absolute().iterdir())
    visible = (path for path in paths if not path.name.startswith("."))
    named = (path for path in visible if path.suffix.lower() in READABLE_SUFFIXES)
    return [path for path in named if path.is_file() or not path.exists()]


def language_of(name: str, voice: Voice) -> str | None:
    """What the voice was enrolled in, or what a name such as bf_emma says."""
    if isinstance(stated := voice.metadata.get("lang"), str):
        return stated
    return preset_language(name) if voice.family == "kokoro" else None


def _installed(model: PathLike | None, config: Config) -> list[Located]:
    if model is not None:
        return [choose(model, [], config.models)[0]]
    names = dict.fromkeys([*config.enroll.models, *config.models])
    speech = [n for n in names if n in config.models and config.models[n].kind != "vocoder"]
    return [found for name in speech if (found := find(name, config.models[name]))]


def _presets_of(model: VoiceModel, config: Config) -> Iterator[tuple[str, Voice]]:
    """The one that `say` uses by default comes first."""
    try:
        presets = model.presets()
    except InputError:  # as when the hub refused them. Files and other models can still speak.
        logger.warning("%s has no presets that can be read. Try `models download`.", model.name)
        return
    for name in sorted(presets, key=lambda name: name not in config.say.voices):
        yield name, presets[name]


def _stamp(path: Path) -> object:
    """Changes when the file does, or its metadata or its adapter."""
    stamps = []
    for file in (path, sidecar(path), adapter_path(path)):
        with suppress(OSError):
            status = file.stat()
            stamps.append((file, status.st_mtime_ns, status.st_size))
    return stamps
