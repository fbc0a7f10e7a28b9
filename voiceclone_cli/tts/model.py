"""What speech needs from a text-to-speech model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.tts.voice import Voice


@dataclass(frozen=True)
class Chunk:
    """As much text as a model speaks in one pass."""

    text: str  # with numbers and the like spelt out
    phonemes: str  # empty for a model that reads letters
    lang: str = "en"
    runs_on: bool = False  # it needs no silence at its end


class Model(Protocol):
    """An opened model. Its networks are loaded when first used, and threads may share it."""

    name: str  # tells a family's versions apart, as supertonic-3 does
    family: str
    sample_rate: int
    files: list[Path]
    playback: str  # the settings that its audio depends on, beside its files
    preset_folder: Path
    takes_seed: bool  # the config's `say.seed` changes its speech

    def load(self) -> None:
        """Load the networks now. Otherwise each thread that is first to speak would."""

    def check_voice(self, voice: Voice, origin: object) -> None:
        """Refuse a voice of this family that does not suit this version of it."""

    def check_text(self, text: str, lang: str) -> None:
        """Refuse a language or a script that it cannot speak, and tell of what it will drop."""

    def spoken(self, text: str, lang: str) -> str:
        """The words that it would say: "five dollars" for "$5"."""

    def chunk_size(self, lang: str) -> int:
        """The most characters that it speaks well in one pass."""

    def chunks(self, text: str, lang: str) -> list[Chunk]:
        """A text as it reads it. Raises `NothingToSpeakError` if that has no words."""

    def synthesize(self, chunk: Chunk, voice: Voice, speed: float | None = None) -> Sound:
        """`speed` divides the length. None is the model's usual pace."""
