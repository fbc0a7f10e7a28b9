"""The loop that fits a voice. It does no I/O: its caller saves, reports and stops it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.enrollment.losses.balance import Balanced
from voiceclone_cli.enrollment.losses.terms import require_finite, signals_of, total_loss
from voiceclone_cli.enrollment.prepare import Problem, Stage
from voiceclone_cli.enrollment.scores import Check
from voiceclone_cli.ops.natural_gradient import update
from voiceclone_cli.speech.blends import blended
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.recipe import Recipe
from voiceclone_cli.tts.trainable import Differentiable
from voiceclone_cli.tts.voice import Voice

# Steps without a better check, after which the rate is halved, and after which the fit ends.
_HALVING_STEPS, _PATIENCE_STEPS = 200, 500


@dataclass(frozen=True, eq=False)
class State:
    """All that a fit has learnt. It is immutable, so an interrupted run holds a whole one."""

    voice: Voice  # the latest
    best: Voice  # the mean of the last steps, or the voice with the best check
    optimiser: Tensors = field(default_factory=dict)  # its memory, of the parameters of `voice`
    running: Tensors = field(default_factory=dict)  # what the terms carry from step to step
    similarities: tuple[float, ...] = ()  # one for each step, to show to people
    checks: tuple[Check, ...] = ()

    @property
    def step(self) -> int:
        return len(self.similarities)

    @property
    def best_step(self) -> int:
        return min(self.checks, key=lambda check: check.loss).step if self.checks else self.step


def fit(problem: Problem, net: Differentiable, state: State) -> Iterator[State]:
    """The state after each further step. Resumed from any of them, the fit ends the same."""
    if problem.recipe.check_every and not state.checks:
        state = replace(state, checks=(problem.validate(state.best, state.step),))
    while state.step < len(problem.examples) and state.step - state.best_step < _PATIENCE_STEPS:
        state = _with_best(problem, _stepped(problem, net, state))
        yield state


def _stepped(problem: Problem, net: Differentiable, state: State) -> State:
    """Forward, the loss, backward, and the optimiser's update."""
    (source, terms), recipe = problem.examples[state.step], problem.recipe
    wav, pull_wav = net.vjp(source, state.voice)
    require_finite(wav, "the model's audio")
    signals, pull_signals = signals_of(wav, problem.sample_rate)

    def pullback(gradients: Tensors) -> Array:
        return pull_wav(pull_signals(gradients))

    if recipe.largest_term:
        terms = [Balanced(terms, recipe.largest_term, pullback, state.step)]
    rng = np.random.default_rng([problem.seed, state.step])
    loss = total_loss(terms, signals, rng, state.running)
    require_finite(loss.value, "the loss")
    gradient = pullback(loss.gradients)  # a row for each span of time; the timbre's columns last
    require_finite(gradient, "the gradient")

    # A voice that is resumed with its adapter goes on with it, at whatever step.
    has_adapter = families()[state.voice.family].has_adapter(state.voice)
    adapts = has_adapter or state.step in problem.adapter_stage.steps
    stage = problem.adapter_stage if adapts else problem.style_stage
    layout = net.layout(with_adapter=adapts)
    memory = {} if adapts and not has_adapter else state.optimiser  # the adapter joins in
    # The update is damped in the directions on which the spans disagree.
    rows = gradient[:, -len(layout.rates) :]
    direction, optimiser = update(rows, memory, layout, recipe.momentum)
    # A step whose terms measure no similarity shows the last.
    similarity = loss.similarity or (state.similarities[-1] if state.step else 0.0)
    return replace(
        state,
        voice=net.stepped(state.voice, -_learning_rate(recipe, stage, state) * direction),
        optimiser=optimiser,
        running=state.running | loss.running,
        similarities=(*state.similarities, similarity),
    )


def _learning_rate(recipe: Recipe, stage: Stage, state: State) -> float:
    """A warm-up and a cosine decay in each stage, and a halving while the checks do not improve."""
    step, steps = max(state.step - stage.steps.start, 0), len(stage.steps)
    remaining = (1 + math.cos(math.pi * step / max(steps - 1, 1))) / 2
    decay = recipe.final_rate + (1 - recipe.final_rate) * remaining
    halvings = (state.step - state.best_step) // _HALVING_STEPS
    return stage.learning_rate * min((step + 1) / recipe.warm_up, 1) * decay / 2**halvings


def _with_best(problem: Problem, state: State) -> State:
    recipe, steps = problem.recipe, len(problem.examples)
    if not recipe.check_every:  # about half of one step's voice is noise, which a mean removes
        averaged = state.step - 1 - (steps - round(recipe.averaged_share * steps))
        if averaged <= 0:
            return replace(state, best=state.voice)
        return replace(state, best=blended([state.best, state.voice], [averaged, 1]))
    if state.step % recipe.check_every and state.step < steps:
        return state
    state = replace(state, checks=(*state.checks, problem.validate(state.voice, state.step)))
    return replace(state, best=state.voice) if state.best_step == state.step else state
