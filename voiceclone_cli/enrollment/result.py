"""The result of an enrollment, and of many."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Measures:
    # To the fitted speech, by the speaker encoder that was optimised, so it flatters the voice.
    similarity: float | None
    pitch: float | None  # median, in hertz
    syllable_rate: float | None  # for each second of speaking
    spectral_match: float | None = None  # in place of the similarity, without a speaker encoder

    @property
    def score(self) -> float:
        return self.similarity or self.spectral_match or 0


@dataclass(frozen=True)
class HeldOutScore:
    """Similarities to speech that the fit never heard."""

    stranger: float  # the presets that the voice began as
    voice: float
    person: float  # the rest of their own speech

    @property
    def share(self) -> float:
        """Of the way from the stranger to the person."""
        return (self.voice - self.stranger) / max(self.person - self.stranger, 1e-3)

    def __str__(self) -> str:
        verdicts = {0.8: "close to", 0.5: "like", 0.2: "a little like"}
        verdict = next((words for least, words in verdicts.items() if self.share > least), "unlike")
        return (
            f"On speech that was kept out of the fit, the voice is {verdict} the person: it scores"
            f" {self.voice:.2f}, between {self.stranger:.2f} for a stranger and {self.person:.2f}"
            " for their own speech."
        )


@dataclass(frozen=True)
class WordCheck:
    misheard: float  # the share of the check sentences' sounds that Whisper gets wrong
    strength: float  # 1, unless the voice was weakened to keep its words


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
    speech_seconds: float = 0  # that was used, pauses left out
    left_out: list[LeftOut] = field(default_factory=list)
    words_from: dict[str, float] = field(default_factory=dict)  # seconds by transcript or whisper
    word_check: WordCheck | None = None  # None without Whisper
    likeness: HeldOutScore | None = None  # needs a speaker encoder, and 20 s of speech
    advice: str | None = None  # what would help most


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
