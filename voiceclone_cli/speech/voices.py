"""The one resolver: from a name, a path or a blend to a speaker."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from voiceclone_cli.audio.io.reading import AUDIO_SUFFIXES
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.names import suggestion
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.config.settings import Config
from voiceclone_cli.speech.blends import blended, ingredients
from voiceclone_cli.speech.models import SpeechModels
from voiceclone_cli.store.catalog import fetch_presets
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.model import Model
from voiceclone_cli.tts.presets import AVERAGE, read_presets
from voiceclone_cli.tts.voice import Voice, tell_if_unfinished
from voiceclone_cli.tts.voice_files import (
    check_voice,
    family_of,
    files_called,
    read_voice,
    read_voices,
    voice_files_in,
)


class UnknownVoiceError(InputError):
    """A name stands for no voice, or for several."""


@dataclass(frozen=True, eq=False)
class Speaker:
    """A voice, with its language and its model."""

    name: str
    voice: Voice
    lang: str
    open_model: Callable[[], Model]

    @cached_property
    def model(self) -> Model:
        """Opened only now, since that may download it. Refuses a voice that it cannot speak."""
        check_voice(model := self.open_model(), self.voice, self.name)
        return model


class Voices:
    """`model` replaces the one that a voice asks for. `presets` replaces a model's own."""

    def __init__(
        self, config: Config, model: PathLike | None = None, presets: PathLike | None = None
    ) -> None:
        self.config, self.chosen_model = config, model
        self.preset_place = None if presets is None else Path(presets)
        self.models = SpeechModels(config)
        self.passed_over = self.models.passed_over
        self._presets: dict[PathLike, dict[str, Voice]] = {}

    def find(
        self, wanted: PathLike | None, lang: str | None = None, adapter: bool = True
    ) -> Speaker:
        """The speaker for a voice file, a preset's name or a blend. None is the default preset."""
        parts, weights = zip(*ingredients(wanted), strict=True)
        files = {part: file for part in parts if (file := voice_file(part))}
        speakers = {}
        source = self.chosen_model
        for part, file in files.items():
            tell_if_unfinished(file, voice := read_voice(file, adapter))
            source = source or self.models.for_voice(voice)
            speakers[part] = self.speaker(str(file), voice, source)
        for part in (part for part in parts if part not in files):
            source = source or self._source_of_preset(part)
            speakers[part] = self._preset(part, source, adapter)
        speaker = blend_of([speakers[part] for part in parts], weights, str(wanted))
        return replace(speaker, lang=lang or speaker.lang)

    def speaker(self, name: str, voice: Voice, source: PathLike) -> Speaker:
        stated = voice.metadata.get("lang")
        lang = stated if isinstance(stated, str) else self.config.say.lang
        return Speaker(name, voice, lang, lambda: self.models.open(source))

    def default_source(self) -> PathLike:
        """The model that speaks when no voice is named."""
        return self.chosen_model or self._source_of_preset(None)

    def presets(self, source: PathLike) -> dict[str, Voice]:
        """That model's, with the config's default voices first."""
        if source not in self._presets:
            model, first = self.models.open(source), self.config.say.voices
            found = read_presets(model, self.preset_place)
            self._presets[source] = {name: found[name] for name in first if name in found} | found
        return self._presets[source]

    def _preset(self, wanted: PathLike | None, source: PathLike, adapter: bool) -> Speaker:
        model, located = self.models.open(source), self.models.located(source)
        family = families()[model.family]
        needed = self.config.say.voices if wanted is None else [str(wanted)]
        # The default voice needs no download if the family has an average voice.
        is_optional = wanted is None and family.average_voice
        if not (self.preset_place or is_optional) and fetch_presets(located, needed):
            self._presets.pop(source, None)
        presets = self.presets(source)
        name = next(iter(presets)) if wanted is None else str(wanted)
        if name not in presets:
            raise UnknownVoiceError(
                f"'{name}' is neither a file nor a preset of {model.name}."
                f" {suggestion(name, presets)}"
            )
        if wanted is None and name == AVERAGE and not self.preset_place:
            notify(
                "info",
                f"{model.name.title()}'s ready-made voices are missing, so a built-in average voice"
                " stands in.",
                run_command(f"models download {model.name}", to="get them"),
            )
        voice = presets[name]
        return self.speaker(name, voice if adapter else family.without_adapter(voice), source)

    def _source_of_preset(self, name: PathLike | None) -> str:
        if (place := self.preset_place) is None:
            return self.models.for_preset(str(name))
        files = [place] if place.is_file() else files_called(place / str(name))
        for file in filter(family_of, files or voice_files_in(place)):
            with suppress(InputError):  # reading the presets will tell of it
                return self.models.for_voice(next(iter(read_voices(file).values())))
        return self.models.default()


def blend_of(speakers: Sequence[Speaker], weights: Sequence[float], name: str) -> Speaker:
    """It has the model of the first speaker, and the language of the one with the most weight."""
    if len(speakers) == 1:
        return speakers[0]
    for speaker in speakers:
        check_voice(speakers[0].model, speaker.voice, speaker.name)
    voice = blended([speaker.voice for speaker in speakers], weights)
    lang = speakers[list(weights).index(max(weights))].lang
    return replace(speakers[0], name=name, voice=voice, lang=lang)


def voice_file(wanted: PathLike | None) -> Path | None:
    """The file that a user means, whose ending may be left out. None for a preset's name."""
    if wanted is None:
        return None
    path = Path(wanted)
    is_recording = path.suffix.lower() in AUDIO_SUFFIXES  # me.wav is no voice; me.wav.json may be
    if not is_recording and os.path.isfile(path):
        return path
    if files := files_called(path):
        return only_one(str(path), files)
    if is_recording:
        raise InputError(f"{path} is a recording.", run_command("enroll", to="make a voice of it"))
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{path} is not a file. Give a voice file, or the name of a preset.")
    return None


def only_one(name: str, files: Sequence[Path]) -> Path:
    if len(files) > 1:
        names = " or ".join(file.name for file in files)
        raise UnknownVoiceError(f"'{name}' could be {names}. Give the whole name.")
    return files[0]
