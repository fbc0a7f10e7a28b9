"""The descent: a step fits the timbre to one prompt; a check scores the voice and retunes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import drop_silence
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.config import Recipe
from voiceclone_cli.enrollment.evaluation import Traits, hear
from voiceclone_cli.enrollment.losses.guards import LoudnessGuard, RoughnessGuard
from voiceclone_cli.enrollment.losses.likeness import Objective
from voiceclone_cli.enrollment.prosody import shift_prosody, typical_prosody
from voiceclone_cli.enrollment.state import Check, History, State
from voiceclone_cli.ops.adam import Adam
from voiceclone_cli.tts.interface import Differentiable, VoiceModel
from voiceclone_cli.tts.prompts import Prompts
from voiceclone_cli.tts.text.syllables import syllables_in
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.types import Array

# Beyond these the measurement is more likely wrong than the speaker unusual.
_SYLLABLE_RATES = (2.5, 8.0)
_LARGEST_CORRECTION = 1.25
# Errors in ln(pitch) and ln(pace) that are left alone, being within the noise of measuring them.
_PITCH_SLACK, _PACE_SLACK = 0.02, 0.03
_PROSODY_WEIGHT = 2  # a semitone's error then counts as 0.007 of similarity


@dataclass(frozen=True, eq=False)
class Fit:
    """Turns one state into the next. Raises FloatingPointError rather than return a spoilt one."""

    model: VoiceModel
    chain: Differentiable
    objective: Objective
    prompts: Prompts
    pitch: float | None
    offset_weight: float
    seed: int

    def begin(self, start: Voice, presets: Sequence[str], syllable_rate: float | None) -> State:
        """Set pitch and pace by what the model predicts. The checks correct what it then does."""
        prompt = self.prompts.tuning
        seconds, pitch = typical_prosody(self.chain, prompt, start)
        rate = None if syllable_rate is None else float(np.clip(syllable_rate, *_SYLLABLE_RATES))
        slower = _ratio(syllables_in(prompt.phonemes) / seconds, rate)
        voice = shift_prosody(
            self.model, self.chain, prompt, start, slower, _ratio(self.pitch, pitch)
        )
        adam = Adam.start(self.model.part(voice, "timbre"))
        return State(start, voice, voice, adam, History(tuple(presets), rate))

    def is_finished(self, state: State) -> bool:
        return state.history.step >= self.model.recipe.steps or self.has_stalled(state)

    def has_stalled(self, state: State) -> bool:
        checks, best = state.history.checks, state.history.best
        return (
            best is not None and len(checks) - 1 - checks.index(best) >= self.model.recipe.patience
        )

    def advance(self, state: State) -> State:
        state, recipe = self.step(state), self.model.recipe
        if state.history.step % recipe.check_every == 0 or state.history.step == recipe.steps:
            return self.check(state)
        return state

    def step(self, state: State) -> State:
        recipe, step = self.model.recipe, state.history.step
        fitted = self.prompts.fitting[: recipe.prompts]
        # The first step sets the guards, by its prompt and the next. One tape is held at a time.
        extra = self.prompts.fitting[1:2] if state.history.loudness_guard is None else []
        extra_wavs = [self.chain.synthesize(prompt, state.voice)[0] for prompt in extra]
        wav, pullback = self.chain.synthesize(fitted[step % len(fitted)], state.voice)
        _require_finite(wav, "the model's audio")
        if extra_wavs:
            state = self.guarded(state, np.concatenate([wav, *extra_wavs]))
        rng = np.random.default_rng([self.seed, step])
        objective = self._objective(state)
        loss, d_wav, embeddings = objective(wav, self.model.sample_rate, rng, state.embeddings)
        _require_finite(loss, "the loss")
        offset = self.model.part(state.voice, "timbre") - self.model.part(state.start, "timbre")
        gradient = self.chain.project(
            state.voice, pullback(d_wav) + 2 * self.offset_weight * offset
        )
        _require_finite(length := float(np.linalg.norm(gradient)), "the gradient")

        if length > recipe.largest_gradient:
            gradient *= recipe.largest_gradient / length
        direction, adam = state.adam.step(gradient, recipe.betas)
        change = self.chain.project(state.voice, -_learning_rate(recipe, step) * direction)
        voice = self.model.moved(state.voice, "timbre", change)
        similarities = (*state.history.similarities, objective.similarity(embeddings))
        history = structs.replace(state.history, similarities=similarities)
        return replace(state, voice=voice, adam=adam, history=history, embeddings=embeddings)

    def guarded(self, state: State, wav: Array) -> State:
        """`state`, with guards that allow what `wav` has."""
        speech, _ = drop_silence(Sound(wav, self.model.sample_rate).at(RATE).samples, RATE)
        roughness = RoughnessGuard.at_the_level_of(speech, self.pitch) if self.pitch else None
        history = structs.replace(
            state.history, loudness_guard=LoudnessGuard.allowing(speech), roughness_guard=roughness
        )
        return replace(state, history=history)

    def scored(self, state: State) -> State:
        """`state`, with its latest voice among those that the best is chosen from."""
        checked = state.history.checks[-1].step if state.history.checks else 0
        return self._score_latest(state)[0] if state.history.step > checked else state

    def check(self, state: State) -> State:
        state, traits = self._score_latest(state)
        if self.has_stalled(state):
            return state
        slower, higher = self._corrections(traits, state.history)
        if abs(math.log(slower)) < _PACE_SLACK and abs(math.log(higher)) < _PITCH_SLACK:
            return state
        slower, higher = np.clip([slower, higher], 1 / _LARGEST_CORRECTION, _LARGEST_CORRECTION)
        tuned = shift_prosody(
            self.model, self.chain, self.prompts.tuning, state.voice, slower, higher
        )
        if tuned is not state.voice and self.is_finished(state):  # no later check would hear it
            state, _ = self._score(state, tuned, state.history.step)
        return replace(state, voice=tuned)

    def _score_latest(self, state: State) -> tuple[State, Traits]:
        if not state.history.checks:  # the start is scored only now, so the first step comes sooner
            state, _ = self._score(state, state.best, step=0)
        return self._score(state, state.voice, state.history.step)

    def _score(self, state: State, voice: Voice, step: int) -> tuple[State, Traits]:
        hearing = hear(self.model, voice, self.prompts.validation, self._objective(state))
        misses = np.log(self._corrections(hearing.traits, state.history))
        check = Check(
            step, hearing.loss + _PROSODY_WEIGHT * float(misses @ misses), hearing.similarity
        )
        _require_finite(check.loss, "the score")
        history = structs.replace(state.history, checks=(*state.history.checks, check))
        best = voice if history.best is check else state.best
        return replace(state, best=best, history=history), hearing.traits

    def _objective(self, state: State) -> Objective:
        loudness, roughness = state.history.loudness_guard, state.history.roughness_guard
        assert loudness is not None  # nothing is scored before the first step
        return replace(self.objective, loudness_guard=loudness, roughness_guard=roughness)

    def _corrections(self, traits: Traits, history: History) -> tuple[float, float]:
        """How much slower and how much higher the voice should be."""
        return _ratio(traits.syllable_rate, history.syllable_rate), _ratio(self.pitch, traits.pitch)


def _learning_rate(recipe: Recipe, step: int) -> float:
    remaining = (1 + math.cos(math.pi * step / max(recipe.steps - 1, 1))) / 2
    decay = recipe.final_rate + (1 - recipe.final_rate) * remaining
    return recipe.learning_rate * decay * min((step + 1) / recipe.warm_up, 1)


def _ratio(numerator: float | None, denominator: float | None) -> float:
    return numerator / denominator if numerator and denominator else 1.0


def _require_finite(value: object, what: str) -> None:
    if not np.isfinite(np.asarray(value)).all():
        raise FloatingPointError(what)
