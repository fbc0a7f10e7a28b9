"""The result of an enrollment, and of many."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Measures:
    similarity: float | None  # to the reference, by the speaker encoder that was optimised
    pitch: float | None  # median, in hertz
    syllable_rate: float | None  # for each second of speaking


@dataclass(frozen=True)
class LeftOut:
    """A recording, or a part of one, that the voice was not fitted to."""

    file: Path
    reason: str
    start: float | None = None  # of a stretch, in seconds from the beginning of the file
    end: float | None = None


@dataclass(frozen=True)
class Enrolled:
    voice: Path
    preview: Path
    report: Path | None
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
    lang: str = "en"  # with its accent, if the model tells them apart
    adapter: Path | None = None  # `voice` itself, if it holds an adapter
    style_alone: Measures | None = None  # with an adapter, what `voice` is without it
    improved: bool = True  # False if the voice is no nearer to the recording than its start
    speech_seconds: float = 0  # that the voice was fitted to, pauses left out
    left_out: list[LeftOut] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    source: Path  # a recording, or a folder of one person's
    voice: Path
    status: Literal["enrolled", "skipped", "failed"]
    result: Enrolled | None = None
    error: str | None = None


@dataclass(frozen=True)
class Batch:
    model: str
    speaker_encoder: str
    meaning: str
    outcomes: list[Outcome]
    passed_over: list[str]
