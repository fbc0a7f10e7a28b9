"""Opening a speaker loss."""

from voiceclone_cli.config import Config
from voiceclone_cli.enrollment.encoder_loss import EncoderLoss
from voiceclone_cli.enrollment.speaker_loss import SpeakerLoss
from voiceclone_cli.enrollment.spectral_loss import SpectralLoss
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import PathLike
from voiceclone_cli.weights.catalog import choose


def choose_loss(
    given: PathLike | None, config: Config, threads: int | None
) -> tuple[SpeakerLoss, list[str]]:
    """The loss that was asked for or the first default to be had, and what was passed over."""
    located, passed_over = choose(given, config.enroll.speaker_encoders, config.encoders)
    if located.path is not None:
        name = located.name if located.name in config.encoders else located.path.name
        return EncoderLoss(name, located.path, located.source.front_end, threads), passed_over
    if located.name != SpectralLoss.name:
        raise InputError(f"The config gives the encoder {located.name} no `path`. Add one.")
    return SpectralLoss(), passed_over
