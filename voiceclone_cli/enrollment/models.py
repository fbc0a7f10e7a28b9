"""The models that an enrollment works with, whoever's voice it is."""

from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.asr.whisper import Whisper, open_whisper
from voiceclone_cli.base.cache import content_digest
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.events import Progress, notify
from voiceclone_cli.config.settings import Config
from voiceclone_cli.enrollment.options import FitOptions
from voiceclone_cli.enrollment.shortfall import tell_of_shortfall
from voiceclone_cli.speaker.embedding import SpeakerEncoder
from voiceclone_cli.speaker.frame_features import FrameFeatures, open_frame_features
from voiceclone_cli.speaker.loading import choose_encoder
from voiceclone_cli.store.catalog import choose, fetch_presets, missing_presets
from voiceclone_cli.tts.family import families, open_model
from voiceclone_cli.tts.presets import AVERAGE, read_presets
from voiceclone_cli.tts.trainable import VoiceModel, enrollable
from voiceclone_cli.tts.voice import Voice


@dataclass(frozen=True)
class ModelInfo:
    """What people are told of the models."""

    model: str
    source: str  # the name or path that finds the model again
    licence: str | None
    voice_suffix: str
    speaker_encoder: str
    meaning: str  # what that encoder's score is
    passed_over: list[str]  # why defaults earlier in the config's lists were not used

    def remind_of_consent(self) -> None:
        notify(
            "consent",
            f"Copy only a voice whose owner has agreed to it. {self.model} is licensed under"
            f" {self.licence}.",
        )


@dataclass(frozen=True, eq=False)
class Models:
    config: Config
    tts: VoiceModel
    presets: dict[str, Voice]
    encoder: SpeakerEncoder
    frame_features: FrameFeatures | None  # stands in for a speaker encoder, in copying crops
    whisper: Whisper | None
    info: ModelInfo
    digests: dict[str, str]  # of the networks' files and settings


def load_models(options: FitOptions) -> Models:
    """Download and open them. One notice tells of whatever could not be had."""
    config = options.settings
    options.events.report(Progress("Finding the models"))
    located, passed_models = choose(options.model, config.enroll.models, config.models)
    tts = enrollable(open_model(located, config, config.threads))
    encoder, passed_encoders = choose_encoder(
        options.speaker_encoder, config, config.threads, warn=False
    )
    if options.presets is None:
        fetch_presets(located)
    presets = read_presets(tts, None if options.presets is None else Path(options.presets))
    tell_of_shortfall(
        located.name if located.name in config.models else tts.name,
        missing_presets(located) if options.presets is None else [],
        options.presets is None and AVERAGE in presets,
        config.enroll.speaker_encoders[: len(passed_encoders)],
        encoder,
    )
    features = _frame_features(config) if tts.recipe.crop_share and not encoder.files else None

    is_named = located.path is None or located.source is config.models.get(located.name)
    info = ModelInfo(
        tts.name,
        located.name if is_named else str(Path(located.path or "").absolute()),
        located.source.licence or config.models[tts.name].licence,
        families()[tts.family].voice_suffixes[0],
        encoder.name,
        encoder.meaning,
        passed_models + passed_encoders,
    )
    digests = {
        "model": f"{content_digest(tts.files)} {tts.playback}",
        "speaker encoder": encoder.digest,
    }
    return Models(config, tts, presets, encoder, features, _whisper(config), info, digests)


def _frame_features(config: Config) -> FrameFeatures | None:
    name = config.enroll.feature_model
    try:
        return open_frame_features(config, name) if name else None
    except VoicecloneError as error:
        lost = "Without it or a speaker encoder, the likeness will be weak."
        notify("stand-in", f"{error.message} {lost}", *error.remedies)
        return None


def _whisper(config: Config) -> Whisper | None:
    try:
        return open_whisper(config, config.threads) if config.enroll.transcriber else None
    except VoicecloneError as error:
        tell_of_whisper(error)
        return None


def tell_of_whisper(error: VoicecloneError) -> None:
    """An enrollment goes on without it."""
    lost = "Without it, nothing hears the recording's language and words, or checks the voice's."
    notify("stand-in", f"{error.message} {lost}", *error.remedies)
