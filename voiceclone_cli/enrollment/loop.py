"""The one loop that fits a voice. It knows no model and no loss: those belong to its stages."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from voiceclone_cli.base.errors import CancelledError, NonFiniteError
from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.config.settings import Schedule
from voiceclone_cli.enrollment.losses.terms import require_finite, total_loss
from voiceclone_cli.enrollment.stage import Stage, Validation
from voiceclone_cli.enrollment.state import Check, State
from voiceclone_cli.ops.adam import Adam
from voiceclone_cli.tts.voice import Voice

STOPS = (CancelledError, KeyboardInterrupt, NonFiniteError, MemoryError)
_MOST_CORRECTIONS = 3


def fit(
    stages: Sequence[Stage],
    resumed: Sequence[State],
    seed: int,
    events: Events,
    save: Callable[[Sequence[State]], None],
) -> tuple[list[State], BaseException | None]:
    """The state of each stage that has begun, and whatever cut the fit short.

    `save` gets the states after every step. Resumed from any of those, a fit ends the same.
    """
    states = list(resumed[: len(stages)])
    try:
        for index in range(max(len(states) - 1, 0), len(stages)):
            stage, earlier_steps = stages[index], sum(state.step for state in states[:index])
            if index == len(states):
                states.append(stage.begin(states[-1] if states else None, events))
            while True:
                save(states)
                events.report(_progress(stage, states[-1]))
                if _is_finished(stage.schedule, states[-1]):
                    break
                rng = np.random.default_rng([seed, earlier_steps + states[-1].step])
                states[-1] = _checked_if_due(stage, step(stage, states[-1], rng))
            states[-1] = _with_latest_scored(stage, states[-1])
    except STOPS as stop:
        if not states:
            raise
        with suppress(*STOPS):  # a second Ctrl-C skips the scoring
            with suppress(CancelledError):
                events.report(Progress("Keeping the best voice"))
            states[-1] = _with_latest_scored(stages[len(states) - 1], states[-1])
        return states, stop
    return states, None


def step(stage: Stage, state: State, rng: np.random.Generator) -> State:
    """Forward, the loss, backward, and Adam on the clipped gradient."""
    outputs, pullback, terms, calibration = stage.forward(state, rng)
    loss = total_loss(terms, outputs, rng, state.running)
    require_finite(loss.value, "the loss")
    gradients = pullback(loss.gradients)
    length = math.hypot(*(np.linalg.norm(gradient) for gradient in gradients.values()))
    require_finite(length, "the gradient")

    schedule, changes, moments = stage.schedule, {}, dict(state.moments)
    clip = schedule.largest_gradient / length if length > schedule.largest_gradient else 1
    for name, gradient in gradients.items():
        adam = moments.get(name) or Adam.start(gradient)
        direction, moments[name] = adam.step(clip * gradient, schedule.betas, schedule.sharing)
        changes[name] = -_learning_rate(schedule, state.step) * direction
    # A step whose terms measure none shows the last.
    similarity = loss.similarity or (state.similarities[-1] if state.step else 0.0)
    return replace(
        state,
        voice=stage.apply(state.voice, changes),
        calibration=calibration,
        moments=moments,
        running=state.running | loss.running,
        similarities=(*state.similarities, similarity),
    )


def _learning_rate(schedule: Schedule, step: int) -> float:
    """A linear warm-up, times a cosine decay."""
    remaining = (1 + math.cos(math.pi * step / max(schedule.steps - 1, 1))) / 2
    decay = schedule.final_rate + (1 - schedule.final_rate) * remaining
    return schedule.learning_rate * decay * min((step + 1) / schedule.warm_up, 1)


def _checked_if_due(stage: Stage, state: State) -> State:
    schedule = stage.schedule
    if state.step % schedule.check_every and state.step != schedule.steps:
        return state
    state, validation = _score_latest(stage, state)
    if _has_stalled(schedule, state):
        return state
    corrected = validation.correct(state.voice)
    if corrected is not state.voice and state.step == schedule.steps:  # no later check would come
        for _ in range(_MOST_CORRECTIONS):
            state, validation = _score(stage, state, corrected, state.step)
            if not validation.lost_words:
                break
            corrected = validation.correct(corrected)
    return replace(state, voice=corrected)


def _with_latest_scored(stage: Stage, state: State) -> State:
    checked = state.checks[-1].step if state.checks else 0
    return _score_latest(stage, state)[0] if state.step > checked else state


def _score_latest(stage: Stage, state: State) -> tuple[State, Validation]:
    if not state.checks:  # the start is scored only now, so that the first step comes sooner
        state, _ = _score(stage, state, state.best, step=0)
    return _score(stage, state, state.voice, state.step)


def _score(stage: Stage, state: State, voice: Voice, step: int) -> tuple[State, Validation]:
    """`state`, with `voice` among those that the best is chosen from."""
    validation = stage.validate(state, voice)
    require_finite(validation.loss, "the score")
    check = Check(step, validation.loss, validation.similarity)
    state = replace(state, checks=(*state.checks, check))
    return replace(state, best=voice) if state.best_check is check else state, validation


def _is_finished(schedule: Schedule, state: State) -> bool:
    return state.step >= schedule.steps or _has_stalled(schedule, state)


def _has_stalled(schedule: Schedule, state: State) -> bool:
    best = state.best_check
    return best is not None and len(state.checks) - state.checks.index(best) > schedule.patience


def _progress(stage: Stage, state: State) -> Progress:
    recent = state.similarities[-5:]
    similarity = float(np.mean(recent)) if recent else None
    return Progress(stage.name, state.step, stage.schedule.steps, similarity)
