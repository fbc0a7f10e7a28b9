"""The loop, on a toy model whose waveform is its style."""

from dataclasses import fields, replace
from itertools import pairwise

import numpy as np
import pytest

from voiceclone_cli.base.errors import NonFiniteError
from voiceclone_cli.enrollment import fit as fitting
from voiceclone_cli.enrollment.checkpoint import Checkpoint
from voiceclone_cli.enrollment.fit import State, fit
from voiceclone_cli.enrollment.losses.terms import WAV, Loss, Penalty
from voiceclone_cli.enrollment.objective import Example
from voiceclone_cli.enrollment.prepare import Problem, Stage
from voiceclone_cli.enrollment.scores import Check
from voiceclone_cli.ops.natural_gradient import Layout
from voiceclone_cli.tts.kokoro.recipe import RECIPE
from voiceclone_cli.tts.voice import Voice

SIZE = 960
GOAL = np.sin(np.arange(SIZE) / 5)
START = Voice("kokoro", {"style": np.cos(np.arange(SIZE) / 3) / 10})


class Toy:
    def layout(self, with_adapter):
        return Layout(np.ones(SIZE), [], [])

    def vjp(self, source, voice):
        spans = np.arange(SIZE) // 240 == np.arange(4)[:, None]
        return voice["style"], lambda d_wav: spans * d_wav

    def stepped(self, voice, change):
        return voice | {"style": voice["style"] + change}


def nearness(outputs, rng, running):
    """A noisy term that remembers, so that resuming has something to get wrong."""
    miss = outputs[WAV] - GOAL + 0.3 * rng.standard_normal(SIZE)
    pooled = 0.8 * miss + 0.2 * running.get("miss", miss)
    return Loss(float(pooled @ pooled), {WAV: 2 * pooled}, {"miss": pooled}, -float(miss @ miss))


def miss_of(voice, goal=GOAL):
    return float(np.sqrt(np.mean((voice["style"] - goal) ** 2)))


def problem(steps=40, terms=(nearness,), seed=0, wanted=GOAL, **recipe):
    for_writing = dict.fromkeys(field.name for field in fields(Problem)[8:])
    recipe = replace(RECIPE, **{"learning_rate": 0.3} | recipe)
    return Problem(
        START,
        [Example(None, terms)] * steps,
        Stage(range(steps), recipe.learning_rate),
        Stage(range(steps, steps), recipe.learning_rate),
        lambda voice, step: Check(step, miss_of(voice, wanted), 0),
        recipe,
        16_000,
        seed,
        **for_writing,
    )


def states_of(problem, state=None):
    return list(fit(problem, Toy(), state or State(START, START)))


def test_it_minimises_the_sum_of_the_terms():
    prior = Penalty(lambda wav: (wav @ wav, 2 * wav), 1, WAV)
    assert miss_of(states_of(problem(terms=(nearness, prior)))[-1].best, GOAL / 2) < 0.08


def test_the_mean_of_the_last_steps_is_kept_and_is_nearer_than_any_of_them():
    states = states_of(problem(learning_rate=0.6, final_rate=1))
    last = [state.voice for state in states[-10:]]
    mean = np.mean([voice["style"] for voice in last], axis=0)
    assert states[-1].best["style"] == pytest.approx(mean, abs=1e-5)
    assert miss_of(states[-1].best) < min(map(miss_of, last))


def test_a_checked_fit_keeps_its_best_voice_and_ends_once_it_stalls(monkeypatch):
    monkeypatch.setattr(fitting, "_PATIENCE_STEPS", 6)
    states = states_of(problem(wanted=GOAL / 3, check_every=2))
    last = states[-1]
    assert 0 < last.best_step == last.step - 6
    assert last.best is states[last.best_step - 1].voice
    assert miss_of(last.best, GOAL / 3) < miss_of(last.voice, GOAL / 3)


@pytest.mark.parametrize("check_every", [0, 4])
@pytest.mark.parametrize("stop", [1, 26, 35])
def test_resumed_from_a_checkpoint_it_ends_the_same(tmp_path, stop, check_every):
    toy, checkpoint = problem(check_every=check_every), Checkpoint(tmp_path / "checkpoint", {})
    unbroken = states_of(toy)
    checkpoint.save(unbroken[stop - 1])
    resumed = states_of(toy, checkpoint.load(None, restart=False))
    assert len(resumed) == 40 - stop
    assert resumed[-1].best.digest == unbroken[-1].best.digest
    assert resumed[-1].similarities == unbroken[-1].similarities


@pytest.mark.parametrize("spoilt", [{"value": np.nan}, {"gradients": {WAV: GOAL + np.inf}}])
def test_a_non_finite_step_is_not_taken(spoilt):
    def failing(outputs, rng, running):
        return replace(nearness(outputs, rng, running), **spoilt if running else {})

    steps = fit(problem(terms=(failing,)), Toy(), State(START, START))
    assert np.isfinite(next(steps).best["style"]).all()
    with pytest.raises(NonFiniteError), np.errstate(invalid="ignore"):
        next(steps)


def test_the_rate_warms_up_and_then_decays_along_a_cosine():
    voices = [START, *(state.voice for state in states_of(problem(5, warm_up=2, final_rate=0.2)))]
    moves = np.array([miss_of(after, before["style"]) for before, after in pairwise(voices)])
    assert moves / moves[0] / 2 == pytest.approx([0.5, 0.883, 0.6, 0.317, 0.2], abs=1e-3)


class ToyWithAdapter(Toy):
    """The adapter is one more number, before the style's."""

    def layout(self, with_adapter):
        return Layout(np.ones(SIZE + with_adapter), [], [])

    def vjp(self, source, voice):
        wav, pullback = super().vjp(source, voice)
        return wav, lambda d_wav: np.insert(pullback(d_wav), 0, 1, axis=1)

    def stepped(self, voice, change):
        adapter = {"offset": voice.get("offset", 0) + change[:1]} if len(change) > SIZE else {}
        return super().stepped(voice, change[-SIZE:]) | adapter


@pytest.mark.parametrize(
    ("stop", "style_steps", "memory"),
    [(1, 3, [2, 3, 1, 2, 3]), (3, 2, [1, 2, 3]), (4, 5, [2, 3])],
    ids=["as it began", "past the new style stage", "with an adapter already"],
)
def test_the_optimiser_starts_again_only_when_the_adapter_joins_in(stop, style_steps, memory):
    def staged(style_steps, state):
        stages = Stage(range(style_steps), 0.3), Stage(range(style_steps, 6), 0.3)
        toy = replace(problem(6, averaged_share=0), style_stage=stages[0], adapter_stage=stages[1])
        return list(fit(toy, ToyWithAdapter(), state))

    stopped = staged(3, State(START, START))[stop - 1]
    assert [state.optimiser["steps"] for state in staged(style_steps, stopped)] == memory


def test_each_step_and_each_seed_draws_its_own_noise_and_a_term_gets_back_what_it_kept():
    draws, counts = [], []

    def term(outputs, rng, running):
        draws.append(rng.random())
        counts.append(running.get("count", 0))
        return Loss(0.0, {}, {"count": counts[-1] + 1})

    for seed in (0, 1):
        states_of(problem(3, (term,), seed))
    assert len(set(draws)) == 6
    assert counts == [0, 1, 2] * 2
