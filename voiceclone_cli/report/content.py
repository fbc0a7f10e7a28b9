"""What a report shows. Its strings are plain text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voiceclone_cli.audio.sound import Sound


@dataclass(frozen=True)
class Take:
    """One audio sample on the page, with its measures."""

    sound: Sound
    score: float | None  # the similarity to the recording, or the spectral match
    pitch: float | None  # median, in hertz
    syllable_rate: float | None


@dataclass(frozen=True)
class Curve:
    training: Sequence[float]  # the score at each step
    validation: Mapping[int, float]  # step -> the score on sentences that are not fitted
    kept_step: int


@dataclass(frozen=True)
class Report:
    voice: str
    model: str
    encoder: str
    score: str  # what the encoder's similarity is called
    meaning: str  # what the encoder's similarity is
    same_speaker: float  # two recordings of one person rarely score below this
    recording: Take
    start: Take
    style_alone: Take | None  # for a voice that has an adapter
    enrolled: Take
    curve: Curve
    settings: Mapping[str, object]
    warnings: Sequence[str]
