"""Opening a speaker encoder."""

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.settings import Config
from voiceclone_cli.speaker.embedding import SpeakerEncoder
from voiceclone_cli.speaker.onnx_encoder import OnnxEncoder
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.store.catalog import choose


def choose_encoder(
    given: PathLike | None, config: Config, threads: int | None, warn: bool = True
) -> tuple[SpeakerEncoder, list[str]]:
    """The `given` encoder or the first available default, and why earlier ones were skipped."""
    located, passed_over = choose(given, config.enroll.speaker_encoders, config.encoders, warn)
    if located.path is not None:
        name = located.name if located.name in config.encoders else located.path.name
        return OnnxEncoder(name, located.path, located.source.front_end, threads), passed_over
    if located.name != SpectralEncoder.name:
        raise InputError(f"The config gives the encoder {located.name} no `path`. Add one.")
    return SpectralEncoder(), passed_over
