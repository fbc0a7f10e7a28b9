"""The loop, on a toy model whose output is the sum of its voice's arrays."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from msgspec import structs
from voiceclone_cli.enrollment.loop import fit
from voiceclone_cli.enrollment.stage import Forward, Validation
from voiceclone_cli.enrollment.state import State

from voiceclone_cli.base.errors import CancelledError, NonFiniteError
from voiceclone_cli.base.events import Events
from voiceclone_cli.config.settings import Schedule
from voiceclone_cli.enrollment.checkpoint import load_checkpoint, save_checkpoint
from voiceclone_cli.enrollment.losses.terms import Loss, Penalty
from voiceclone_cli.tts.voice import Voice

SCHEDULE = Schedule(
    40,
    0.2,
    1,
    0.01,
    (0.5, 0.9),
    largest_gradient=1,
    check_every=5,
    patience=99,
    sharing=0,
    crop_share=0,
    reconstruction_weight=0,
    views=1,
)
GOAL = np.array([1.0, -2.0])


def nearness(outputs, rng, running):
    """A noisy term that remembers, so that resuming has something to get wrong."""
    miss = outputs["y"] - GOAL + 0.01 * rng.standard_normal(2)
    pooled = 0.8 * miss + 0.2 * running.get("miss", miss)
    return Loss(float(pooled @ pooled), {"y": 2 * pooled}, {"miss": pooled}, -float(miss @ miss))


@dataclass
class Toy:
    name: str
    fitted: tuple
    schedule: Schedule = SCHEDULE
    terms: tuple = (nearness,)
    wanted: tuple = tuple(GOAL)

    def begin(self, previous, events):
        voice = previous.best if previous else Voice("kokoro", {})
        voice |= {name: np.zeros(2) for name in self.fitted}
        return State(voice, voice, voice)

    def forward(self, state, rng):
        def pullback(grads):
            return dict.fromkeys(self.fitted, grads["y"])

        return Forward({"y": sum(state.voice.values())}, pullback, self.terms, state.calibration)

    def apply(self, voice, changes):
        return voice | {name: voice[name] + change for name, change in changes.items()}

    def validate(self, state, voice):
        miss = float(np.linalg.norm(sum(voice.values()) - self.wanted))
        return Validation(miss, -miss)


def lasting(steps, **more):
    return structs.replace(SCHEDULE, steps=steps, **more)


def run(stages, resumed=(), events=Events(), save=lambda states: None):  # noqa: B008
    return fit(stages, resumed, 0, events, save)


TWO = [Toy("one", ("style",), lasting(4)), Toy("two", ("left", "right"), lasting(30))]


def test_a_stage_minimises_the_sum_of_its_terms():
    prior = Penalty(lambda y: (y @ y, 2 * y), weight=1, output="y")
    [state], stop = run([Toy("one", ("style",), terms=(nearness, prior))])
    assert stop is None
    assert state.voice["style"] == pytest.approx(GOAL / 2, abs=0.05)


def test_a_second_stage_goes_on_from_the_first_and_moves_only_its_own_arrays():
    (first, second), _ = run(TWO)
    assert np.array_equal(second.best["style"], first.best["style"])
    assert sum(second.best.values()) == pytest.approx(GOAL, abs=0.05)
    assert first.best["style"] != pytest.approx(GOAL, abs=0.5)


def test_progress_tells_of_every_step_of_every_stage():
    heard = []
    run(TWO, events=Events(lambda progress: heard.append(progress[:3])))
    assert heard == [("one", n, 4) for n in range(5)] + [("two", n, 30) for n in range(31)]


def test_the_best_voice_is_kept_and_a_stalled_stage_ends():
    toy = Toy("one", ("style",), lasting(40, check_every=2, patience=3), wanted=(0.4, -0.4))
    [state], _ = run([toy])
    assert (state.best_step, state.step) == (2, 8)
    assert state.best["style"] == pytest.approx(toy.wanted, abs=0.05)


@pytest.mark.parametrize("saves", [1, 3, 5, 6, 19])
def test_a_cancelled_fit_resumes_from_its_checkpoint_and_ends_the_same(tmp_path, saves):
    path, saved, heard = tmp_path / "checkpoint", [], []

    def save(states):
        saved.append(save_checkpoint(path, {}, states))

    states, stop = run(TWO, events=Events(is_cancelled=lambda: len(saved) == saves), save=save)
    assert isinstance(stop, CancelledError)
    assert states[-1].best_step == states[-1].step  # the latest voice was scored on the way out

    resumed, _ = run(TWO, load_checkpoint(path, {}, ""), Events(lambda p: heard.append(p)))
    unbroken, _ = run(TWO)
    assert len(heard) == 36 - (saves - 1)
    assert resumed[-1].best.digest == unbroken[-1].best.digest
    assert resumed[-1].similarities == unbroken[-1].similarities


@pytest.mark.parametrize("spoilt", [{"value": np.nan}, {"gradients": {"y": GOAL * np.inf}}])
def test_a_non_finite_step_is_not_taken(spoilt):
    def failing(outputs, rng, running):
        loss = nearness(outputs, rng, running)
        return replace(loss, **spoilt) if outputs["y"][0] > 0.5 else loss

    [state], stop = run([Toy("one", ("style",), terms=(failing,))])
    assert isinstance(stop, NonFiniteError)
    assert state.best_step == state.step == 3
    assert np.isfinite(state.best["style"]).all()


def moves_under(slopes, **schedule):
    """How far each step moves a voice whose loss has those slopes in turn."""
    upcoming, path = iter(slopes), []

    def term(outputs, rng, running):
        return Loss(0.0, {"y": np.array([next(upcoming), 0.0])})

    toy = Toy("one", ("style",), lasting(len(slopes), learning_rate=1, **schedule), (term,))
    run([toy], save=lambda states: path.append(states[-1].voice["style"][0]))
    return -np.diff(path)


def test_the_rate_warms_up_and_then_decays_along_a_cosine():
    moves = moves_under([0.5] * 5, warm_up=2, final_rate=0.2)
    assert moves == pytest.approx([0.5, 0.883, 0.6, 0.317, 0.2], abs=1e-3)


def test_an_outsized_gradient_is_clipped_so_that_it_does_not_stall_later_steps():
    assert moves_under([1, 1e6, 1, 1], final_rate=1) == pytest.approx([1, 1, 1, 1])


def test_momentum_damps_a_gradient_that_turns_about():
    assert moves_under([1, -1], final_rate=1) == pytest.approx([1, -1 / 3])


def test_each_step_and_each_seed_draws_its_own_noise_and_a_term_gets_back_what_it_kept():
    draws, counts = [], []

    def term(outputs, rng, running):
        draws.append(rng.random())
        counts.append(running.get("count", 0))
        return Loss(0.0, {}, {"count": counts[-1] + 1})

    for seed in (0, 1):
        stages = [Toy(name, ("style",), lasting(3), (term,)) for name in ("one", "two")]
        fit(stages, (), seed, Events(), lambda states: None)
    assert len(set(draws)) == 12
    assert counts == [0, 1, 2] * 4


@pytest.mark.parametrize(("clear_below", "tries"), [(0.3, 2), (0, 3)])
def test_a_voice_that_loses_words_is_corrected_again_a_few_times(clear_below, tries):
    class Mumbling(Toy):
        def validate(self, state, voice):
            lost = int(np.abs(voice["style"]).max() > clear_below)
            return Validation(lost, 0, lambda v: v | {"style": v["style"] / 2}, lost)

    [state], _ = run([Mumbling("one", ("style",), lasting(1, learning_rate=1))])
    assert len(state.checks) == 2 + tries


def test_a_check_corrects_the_voice_and_the_last_correction_is_scored_too():
    class Halving(Toy):
        def validate(self, state, voice):
            miss = voice["style"] - GOAL
            return Validation(float(miss @ miss), 0, lambda v: v | {"style": GOAL + miss / 2})

    [state], _ = run([Halving("one", ("style",), lasting(4, learning_rate=0, check_every=2))])
    assert state.best["style"] == pytest.approx(0.75 * GOAL)
