"""The result of an enrollment."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Measures:
    similarity: float | None  # to the reference, by the speaker encoder that was optimised
    pitch: float | None  # median, in hertz
    syllable_rate: float | None  # for each second of speaking


@dataclass(frozen=True)
class Enrolled:
    voice: Path
    preview: Path
    model: str
    speaker_encoder: str
    meaning: str  # what that encoder's similarity is
    presets: list[str]  # that the starting voice was blended from
    steps: int
    best_step: int  # whose voice was kept
    reference: Measures
    before: Measures  # this and `after` are of sentences that were not fitted
    after: Measures
    passed_over: list[str]  # why defaults earlier in the config's lists were not used
    warnings: list[str]
