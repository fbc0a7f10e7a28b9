"""All that a stage has learnt so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from voiceclone_cli.base.types import Tensors
from voiceclone_cli.enrollment.losses.guards import LoudnessGuard, RoughnessGuard
from voiceclone_cli.ops.adam import Adam
from voiceclone_cli.tts.voice import Voice


class Check(Struct, frozen=True):
    """A score on the sentences that are not fitted."""

    step: int
    loss: float
    similarity: float


class Calibration(Struct, frozen=True):
    """What is settled as a run begins, and must be the same when it resumes."""

    presets: tuple[str, ...] = ()  # that the start was blended from
    syllable_rate: float | None = None  # the goal; None leaves the pace alone
    loudness_guard: LoudnessGuard | None = None  # the first step sets both, by its own audio
    roughness_guard: RoughnessGuard | None = None
    lang: str | None = None  # of the recording, with its accent if the model tells them apart


@dataclass(frozen=True, eq=False)
class State:
    """Never changed in place, so whenever a run is interrupted, it holds a whole one."""

    start: Voice
    voice: Voice
    best: Voice
    calibration: Calibration = field(default_factory=Calibration)
    moments: Mapping[str, Adam] = field(default_factory=dict)  # for each fitted array
    running: Tensors = field(default_factory=dict)  # what the terms carry from step to step
    similarities: tuple[float, ...] = ()  # one for each step
    checks: tuple[Check, ...] = ()

    @property
    def step(self) -> int:
        return len(self.similarities)

    @property
    def best_check(self) -> Check | None:
        return min(self.checks, key=lambda check: check.loss, default=None)

    @property
    def best_step(self) -> int:
        return self.best_check.step if self.best_check else 0


def kept(states: Sequence[State]) -> Voice:
    """The best voice of the last stage that improved on its start."""
    return next((state for state in reversed(states) if state.best_step), states[0]).best


def kept_step(states: Sequence[State]) -> int:
    """The step that gave that voice, counted through the stages."""
    last = max((index for index, state in enumerate(states) if state.best_step), default=0)
    return sum(state.step for state in states[:last]) + states[last].best_step
