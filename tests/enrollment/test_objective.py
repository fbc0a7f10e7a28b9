"""The loss of each step, as `prepare` puts it together for the miniature Kokoro."""

from dataclasses import replace

import numpy as np
import pytest

from tests.tiny_speakers import RECORDED, record, stranger_options
from voiceclone_cli.enrollment.fit import State, fit
from voiceclone_cli.enrollment.losses.likeness import Likeness
from voiceclone_cli.enrollment.losses.terms import WAV, signals_of, total_loss
from voiceclone_cli.enrollment.models import load_models
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.prepare import prepare
from voiceclone_cli.enrollment.recordings import read_clips
from voiceclone_cli.enrollment.write import fitted_voice

STEPS = 8  # enough to hold both crops and a prompt


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, tiny_kokoro):
    folder = tmp_path_factory.mktemp("objective")
    recording = record(folder / "ref.wav", tiny_kokoro)
    options = EnrollOptions(recording, steps=STEPS, **stranger_options(folder, tiny_kokoro))
    models = load_models(options)
    models.encoder.files = [recording]  # so that it gets the recipe of a trained encoder
    net = models.tts.differentiable()
    return prepare(read_clips([recording], 60), options, models, lambda: net), net, models.tts


def loss_of(example, signals):
    return total_loss(example.terms, signals, np.random.default_rng(0), {})


def silent_samples(wav):
    """By stretches of 12.5 ms, which are 40 dB under the whole."""
    return (wav.reshape(-1, 300).std(axis=1) < 0.01 * wav.std()).repeat(300)


def test_a_fit_lowers_the_loss_of_every_step(prepared):
    problem, net, _ = prepared
    *_, last = fit(problem, net, State(problem.start, problem.start))
    for example in problem.examples:
        before, after = (
            loss_of(example, signals_of(net.vjp(example.source, voice)[0], problem.sample_rate)[0])
            for voice in (problem.start, last.best)
        )
        assert after.value < 0.8 * before.value


def test_the_pauses_are_the_silences_less_their_edges(prepared):
    problem, _, tts = prepared
    frames, _ = tts.decoder().frames(tts.chunks(RECORDED, "en-US")[0], problem.start)
    silent = silent_samples(tts.decoder().play(frames, problem.start).samples)
    pauses = tts.decoder().pauses(frames)
    assert silent[pauses].all()
    assert 0.8 < pauses.sum() / silent.sum() < 1


def test_sound_in_a_pause_is_penalised_in_crops_and_in_prompts(prepared):
    """Only the waveform gets it, so that the terms which hear speech have nothing to say."""
    problem, net, _ = prepared
    kinds = set()
    for example in problem.examples:
        wav, _ = net.vjp(example.source, problem.start)
        if (silent := silent_samples(wav)).sum() < problem.sample_rate / 10:
            continue
        signals, _ = signals_of(wav, problem.sample_rate)
        tone = (0.05 * wav.std() * np.sin(np.arange(len(wav)) / 4)).astype(wav.dtype)
        clean, in_speech, in_pauses = (
            loss_of(example, signals | {WAV: wav + tone * where}) for where in (0, ~silent, silent)
        )
        assert in_pauses.value - clean.value > 0.02 > 10 * abs(in_speech.value - clean.value)
        assert in_pauses.gradients[WAV] @ (tone * silent) > 0.01
        kinds.add("prompt" if isinstance(example.terms[0], Likeness) else "crop")
    assert kinds == {"crop", "prompt"}


def test_the_first_steps_fit_the_style_alone_and_the_rest_fit_it_with_an_adapter(prepared):
    problem, net, _ = prepared
    voices = [state.voice for state in fit(problem, net, State(problem.start, problem.start))]
    assert [len(voice) > 1 for voice in voices] == [False] * 2 + [True] * (STEPS - 2)
    styles = {voice["style"].tobytes() for voice in (problem.start, *voices)}
    assert len(styles) == STEPS + 1


def test_an_echo_shrinks_the_adapter_and_leaves_the_style(prepared):
    problem, net, _ = prepared
    *_, state = fit(problem, net, State(problem.start, problem.start))
    assert fitted_voice(problem, state) is state.best
    for name, tensor in fitted_voice(replace(problem, echo=0.75), state).items():
        assert tensor == pytest.approx(state.best[name] / (1 if name == "style" else 4), abs=1e-6)
