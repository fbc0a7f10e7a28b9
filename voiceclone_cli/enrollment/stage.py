"""What the loop needs from a stage, which fits named arrays by a list of loss terms."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from voiceclone_cli.base.events import Events
from voiceclone_cli.base.types import Tensors
from voiceclone_cli.config.settings import Schedule
from voiceclone_cli.enrollment.losses.terms import Term
from voiceclone_cli.enrollment.state import Calibration, State
from voiceclone_cli.tts.voice import Voice


class Forward(NamedTuple):
    outputs: Tensors  # by the names that the terms read
    pullback: Callable[[Tensors], Tensors]  # from their gradients to the fitted arrays'
    terms: Sequence[Term]
    calibration: Calibration


class Validation(NamedTuple):
    loss: float
    similarity: float
    # Mends what gradients do not reach, such as pace and words. Called only if the stage goes on.
    correct: Callable[[Voice], Voice] = lambda voice: voice
    lost_words: int = 0


class Stage(Protocol):
    @property
    def name(self) -> str:
        """As the progress bar shows it."""

    @property
    def schedule(self) -> Schedule: ...

    def begin(self, previous: State | None, events: Events) -> State: ...

    def forward(self, state: State, rng: np.random.Generator) -> Forward: ...

    def apply(self, voice: Voice, changes: Tensors) -> Voice:
        """`voice`, with the optimiser's change to each fitted array."""

    def validate(self, state: State, voice: Voice) -> Validation: ...
