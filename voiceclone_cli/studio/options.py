"""What a user can ask of the studio."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.options import Options


@dataclass(frozen=True)
class StudioOptions(Options):
    voices: PathLike | None = None  # a folder; by default Voices, in the user's home
    _: KW_ONLY
    port: int = 0  # 0 takes a free one
    model: PathLike | None = None
    speaker_encoder: PathLike | None = None
    presets: PathLike | None = None

    @property
    def folder(self) -> Path:
        return Path(self.voices or Path.home() / "Voices").absolute()
