"""The models that an enrollment works with, whoever's voice it is."""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from voiceclone_cli.asr.whisper import Whisper, open_whisper
from voiceclone_cli.base.cache import content_digest
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.settings import Config, overridden
from voiceclone_cli.enrollment.shortfall import shortfall
from voiceclone_cli.enrollment.verification import (
    gradient_error,
    gradient_fault,
    parity_fault,
    verify_once,
)
from voiceclone_cli.speaker.embedding import SpeakerEncoder, speech_of
from voiceclone_cli.speaker.loading import choose_encoder
from voiceclone_cli.store.catalog import Located, choose, fetch_presets, missing_presets
from voiceclone_cli.tts.family import families, open_model
from voiceclone_cli.tts.presets import AVERAGE, read_presets
from voiceclone_cli.tts.prompts import Prompts, Translation, load_prompts
from voiceclone_cli.tts.trainable import Differentiable, VoiceModel, enrollable
from voiceclone_cli.tts.voice import Voice

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelInfo:
    """What people are told of the models."""

    model: str
    source: str  # the name or path that finds the model again
    licence: str | None
    voice_suffix: str
    speaker_encoder: str
    meaning: str
    passed_over: list[str]
    shortfall: str | None  # what could not be had, and what that costs

    def remind_of_consent(self) -> None:
        """What is said once, before the first voice is fitted. Any shortfall comes first."""
        if self.shortfall:
            logger.warning("%s", self.shortfall)
        notice = "Copy only a voice whose owner has agreed to it. %s is licensed under %s."
        logger.info(notice, self.model, self.licence)


@dataclass(frozen=True, eq=False)
class Models:
    """Each is opened when it is first needed. Until then, this can be sent to another machine."""

    config: Config
    model: PathLike | None = None
    speaker_encoder: PathLike | None = None
    preset_folder: PathLike | None = None
    steps: int | None = None  # of all the stages together
    threads: int = 0  # 0: every core

    @cached_property
    def tts(self) -> VoiceModel:
        model = enrollable(open_model(self._located[0], self.config, self.threads))
        overridden(model.recipe, steps=self.steps)  # refuses a bad number
        return model

    @cached_property
    def is_optimized(self) -> bool:
        """The config's setting, until `take_path` changes it."""
        return self.config.optimize

    @cached_property
    def differentiable(self) -> Differentiable:
        return self.tts.differentiable(optimize=self.is_optimized)

    @property
    def encoder(self) -> SpeakerEncoder:
        return self._encoder[0]

    @cached_property
    def whisper(self) -> Whisper | None:
        """None if it cannot be had: enrollment does without."""
        try:
            return open_whisper(self.config, self.threads)
        except VoicecloneError as error:
            logger.warning("%s Until then, nothing checks that a voice keeps its words.", error)
            return None

    @cached_property
    def presets(self) -> dict[str, Voice]:
        if self.preset_folder is not None:
            return read_presets(self.tts, Path(self.preset_folder))
        fetch_presets(self._located[0])
        return read_presets(self.tts)

    @cached_property
    def prompts(self) -> Prompts:
        return load_prompts()

    def prompts_in(self, lang: str | None) -> Prompts:
        """The fitted and previewed sentences in a recording's language, for a model that adapts.

        They stay American English where the `kokoro` extra is missing.
        """
        stock = self.prompts
        if lang in (None, "en-US") or not self.tts.takes_adapter:
            return stock
        english = Translation(*(tuple(p.text for p in x) for x in (stock.fitting, stock.preview)))
        texts = stock.translations.get(str(lang), english)
        try:
            fitting, preview = (
                tuple(self.tts.chunks(text, str(lang))[0] for text in each)
                for each in (texts.fitting, texts.preview)
            )
        except VoicecloneError:
            return stock
        return replace(stock, fitting=fitting, preview=preview)

    @cached_property
    def digests(self) -> dict[str, str]:
        model = f"{content_digest(self.tts.files)} {self.tts.playback}"
        return {"model": model, "speaker encoder": self.encoder.digest}

    @cached_property
    def info(self) -> ModelInfo:
        (located, passed_over), tts, named = self._located, self.tts, self.config.models
        is_named = located.path is None or located.source is named.get(located.name)
        has_own_presets = self.preset_folder is not None
        is_average = list(self.presets) == [AVERAGE] and not has_own_presets
        missing = [] if has_own_presets else missing_presets(located)
        refused = self.config.enroll.speaker_encoders[: len(self._encoder[1])]
        return ModelInfo(
            tts.name,
            located.name if is_named else str(Path(located.path or "").absolute()),
            located.source.licence or named[tts.name].licence,
            families()[tts.family].voice_suffixes[0],
            self.encoder.name,
            self.encoder.meaning,
            passed_over + self._encoder[1],
            shortfall(
                located.name if missing else tts.name,
                missing,
                is_average,
                refused,
                self.encoder.name,
            ),
        )

    def verify(self) -> None:
        """Refuse networks that we run or differentiate wrongly, unless the plain path is right."""

        def fault_of(optimize: bool) -> str | None:
            self.take_path(optimize)
            return parity_fault(self.runtime_errors()) or gradient_fault(self.gradient_error())

        self.take_path(verify_once(str(self.digests), fault_of, self.config.optimize))

    def take_path(self, optimize: bool) -> None:
        """From now on, differentiate with the rewrites or without them."""
        if optimize != self.is_optimized:
            vars(self)["is_optimized"] = optimize
            vars(self).pop("differentiable", None)
        self.encoder.set_optimize(optimize)

    def runtime_errors(self) -> dict[str, float]:
        prompt, voice = self.prompts.probe, next(iter(self.presets.values()))
        speech = speech_of(self.tts.synthesize(prompt, voice))
        found = self.differentiable.errors_against_runtime(prompt, voice)
        return found | self.encoder.errors_against_runtime(speech)

    def gradient_error(self) -> float:
        """One point may lie among kinks, so a miss is tried again on another sentence."""
        voice = next(iter(self.presets.values()))
        for prompt in (self.prompts.probe, self.prompts.fitting[0]):
            error = gradient_error(self.tts, self.differentiable, self.encoder, prompt, voice)
            if not gradient_fault(error):
                break
        return error

    @cached_property
    def _located(self) -> tuple[Located, list[str]]:
        return choose(self.model, self.config.enroll.models, self.config.models)

    @cached_property
    def _encoder(self) -> tuple[SpeakerEncoder, list[str]]:
        return choose_encoder(self.speaker_encoder, self.config, self.threads, warn=False)
