"""Fitting an adapter: offsets inside the decoder, which reach further than the style can."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from voiceclone_cli.base.events import Events
from voiceclone_cli.base.types import Tensors
from voiceclone_cli.config.settings import Adaptation
from voiceclone_cli.enrollment.stage import Forward, Validation
from voiceclone_cli.enrollment.stages.decoding import Crop
from voiceclone_cli.enrollment.stages.style import KEPT_SHARE, StyleStage
from voiceclone_cli.enrollment.state import Check, State
from voiceclone_cli.tts.voice import Voice


@dataclass(frozen=True, eq=False)
class AdapterStage:
    style: StyleStage  # whose target and checks it shares
    schedule: Adaptation
    name = "Adapting"

    def begin(self, previous: State | None, events: Events) -> State:
        assert previous is not None
        voice, best = self.style.decoding.decoder.with_adapter(previous.best), previous.best_check
        checks = (Check(0, best.loss, best.similarity),) if best else ()
        return State(voice, voice, voice, previous.calibration, checks=checks)

    def forward(self, state: State, rng: np.random.Generator) -> Forward:
        decoding, target, views = self.style.decoding, self.style.target, self.schedule.views
        turn = decoding.turn(state, self.schedule.crop_share)
        if isinstance(turn, Crop):
            return decoding.copy(turn, state, self.schedule)
        prompts = self.style.models.prompts_in(state.calibration.lang).fitting
        prompt = prompts[-1 - turn % len(prompts)]  # the style began at the other end
        likenesses = [replace(term, views=views) for term in target.likenesses]
        frames = decoding.decoder.speech(prompt, state.voice)
        return decoding.forward(frames, state, [*likenesses, *target.guards(state.calibration)])

    def apply(self, voice: Voice, changes: Tensors) -> Voice:
        return self.style.decoding.decoder.moved(voice, changes)

    def validate(self, state: State, voice: Voice) -> Validation:
        """Pitch and pace are not corrected: they belong to the style, which is finished."""
        validation = self.style.validate(state, voice)
        mend = partial(_weakened, state.start) if validation.lost_words else lambda same: same
        return validation._replace(correct=mend)


def _weakened(start: Voice, voice: Voice) -> Voice:
    return voice | {name: x + KEPT_SHARE * (voice[name] - x) for name, x in start.items()}
