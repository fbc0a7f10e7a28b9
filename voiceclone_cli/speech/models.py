"""Which model speaks a voice. Each model is opened once."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.settings import Config, Source
from voiceclone_cli.store.catalog import Located, choose, find, locate
from voiceclone_cli.store.identify import identify
from voiceclone_cli.tts.family import families, open_model
from voiceclone_cli.tts.model import Model
from voiceclone_cli.tts.places import place_of
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.tts.voice_files import check_voice


class SpeechModels:
    """The config's text-to-speech models. A `source` is the name or the path of one."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.passed_over: list[str] = []  # why defaults earlier in the config's list are not used
        self._default: str | None = None
        self._by_source: dict[PathLike, tuple[Located, Model]] = {}
        self._by_path: dict[Path | None, Model] = {}
        self._lock = threading.Lock()

    def open(self, source: PathLike) -> Model:
        """Downloads it if need be."""
        return self._opened(source)[1]

    def located(self, source: PathLike) -> Located:
        return self._opened(source)[0]

    def default(self) -> str:
        """The first of the config's defaults that can be had."""
        if self._default is None:
            located, self.passed_over[:] = choose(None, *self._choices())
            self._default = located.name
        return self._default

    def installed(self) -> list[str]:
        """The defaults first. Never uses the network."""
        return [name for name in self._kinds() if self._is_installed(name)]

    def for_voice(self, voice: Voice) -> str:
        """The model that the voice names, or else the first installed one that it suits."""
        stated = voice.metadata
        for name in (place_of(stated.get("model_key")), stated.get("model_source")):
            if isinstance(name, str) and (name in self._config.models or _is_model_path(name)):
                return name
        for source in self.installed():
            if self._kinds()[source] == voice.family and self.suits(source, voice):
                return source
        name = stated.get("model")
        names = [*self._config.models]  # a list, since a file's `name` may be unhashable
        return name if name in names else families()[voice.family].default_model

    def for_preset(self, name: str) -> str:
        """A model whose makers publish a preset of that name, or else the default."""
        kinds = [kind for kind, family in families().items() if name in family.manifest.presets]
        sources = [source for source, kind in self._kinds().items() if kind in kinds]
        return next(filter(self._is_installed, sources), sources[0]) if sources else self.default()

    def suits(self, source: PathLike, voice: Voice) -> bool:
        with suppress(InputError):
            check_voice(self.open(source), voice, "")
            return True
        return False

    def _opened(self, source: PathLike) -> tuple[Located, Model]:
        if source not in self._by_source:
            with self._lock:
                located = locate(source, self._config.models)
                path = located.path and located.path.resolve()  # it may have several names
                if path not in self._by_path:
                    self._by_path[path] = open_model(located, self._config, self._config.threads)
                self._by_source[source] = located, self._by_path[path]
        return self._by_source[source]

    def _choices(self) -> tuple[list[str], dict[str, Source]]:
        return self._config.enroll.models, self._config.models

    def _kinds(self) -> dict[str, str]:
        """The family of each of the config's speech models, the defaults first."""
        defaults, sources = self._choices()
        kinds = {}
        for name in [*defaults, *sources]:
            source = sources.get(name, Source(path=name))
            is_there = source.path and os.path.isdir(source.path) and source.kind != "vocoder"
            kinds[name] = identify(Path(str(source.path)))[0] if is_there else str(source.kind)
        return {name: kind for name, kind in kinds.items() if kind in families()}

    def _is_installed(self, name: str) -> bool:
        return bool(find(name, self._config.models.get(name, Source(path=name))))


def with_seed(config: Config, seed: int | None) -> Config:
    """The config whose models draw their noise from `seed`. None keeps its own."""
    if seed is None:
        return config
    if seed < 0:
        raise InputError(f"The seed is {seed}. Give a whole number from 0 up.")
    return replace(config, say=replace(config.say, seed=seed))


def _is_model_path(name: str) -> bool:
    return os.path.isabs(name) and os.path.exists(name)
