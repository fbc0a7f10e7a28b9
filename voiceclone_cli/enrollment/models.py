"""What an enrollment works with, whoever's voice it is."""

import logging
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from voiceclone_cli.config import Config, overridden
from voiceclone_cli.enrollment.enrollment import Enrollment
from voiceclone_cli.enrollment.reference import Reference
from voiceclone_cli.files import PathLike
from voiceclone_cli.speaker.embedding import SpeakerEncoder
from voiceclone_cli.speaker.loading import choose_encoder
from voiceclone_cli.store.catalog import Located, choose
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.loading import open_model
from voiceclone_cli.tts.prompts import Prompt, load_prompts
from voiceclone_cli.tts.voice import Metadata, Voice

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """What the user asked for. Nothing is open yet, so it can be sent to another machine."""

    settings: Config
    model: PathLike | None
    speaker_encoder: PathLike | None
    presets: PathLike | None
    steps: int | None
    seed: int | None
    keep_pace: bool
    verify: bool
    threads: int  # 0: every core


@dataclass(frozen=True, eq=False)
class Toolkit:
    options: Options
    located: Located
    model: VoiceModel
    loss: SpeakerEncoder
    presets: dict[str, Voice]
    seed: int
    passed_over: list[str]

    @classmethod
    def open(cls, options: Options) -> "Toolkit":
        settings, threads = options.settings, options.threads
        seed = overridden(settings.enroll, seed=options.seed).seed
        located, passed_over = choose(options.model, settings.enroll.models, settings.models)
        model = open_model(located, settings, threads)
        model.recipe = overridden(model.recipe, steps=options.steps)
        loss, passed_over_losses = choose_encoder(options.speaker_encoder, settings, threads)
        presets = model.presets(None if options.presets is None else Path(options.presets))
        return cls(options, located, model, loss, presets, seed, passed_over + passed_over_losses)

    @property
    def licence(self) -> str | None:
        return self.located.source.licence or self.options.settings.models[self.model.name].licence

    def enrollment(self, reference: Reference, transcript: list[Prompt]) -> Enrollment:
        return Enrollment(
            reference,
            self.model,
            self.loss,
            self.presets,
            load_prompts(),
            transcript,
            self.options.keep_pace,
            self.seed,
        )

    def metadata(self, enrollment: Enrollment) -> Metadata:
        return {
            "model": self.model.name,
            "model_source": self._source(),
            "speaker_encoder": self.loss.name,
            "seed": self.seed,
            "run": enrollment.digest,
            "voiceclone": version("voiceclone-cli"),
        }

    def _source(self) -> str:
        """What lets `say` find the same model again."""
        located = self.located
        if located.path is None or located.source is self.options.settings.models.get(located.name):
            return located.name
        return str(located.path.absolute())


def remind_of_consent(model: str, licence: str | None) -> None:
    logger.info(
        "Copy only a voice whose owner has agreed to it. %s is licensed under %s.", model, licence
    )
