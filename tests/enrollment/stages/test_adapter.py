"""The adapter stage's own pullback and checks, on real weights."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from voiceclone_cli.enrollment.stages.adapter import AdapterStage
from voiceclone_cli.enrollment.stages.style import StyleStage
from voiceclone_cli.enrollment.state import Calibration, State
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.enrollment.transcript import Transcript

from tests.enrolling import reference_of
from voiceclone_cli.base.events import Events
from voiceclone_cli.enrollment.losses.terms import total_loss
from voiceclone_cli.tts.kokoro.adapter import offsets

pytestmark = [pytest.mark.kokoro, pytest.mark.slow]


@pytest.fixture(scope="module")
def begun(kokoro, tmp_path_factory):
    prompt, path = kokoro.prompts.fitting[2], tmp_path_factory.mktemp("ref") / "ref.wav"
    soundfile.write(
        path, kokoro.tts.synthesize(prompt, kokoro.presets["af_bella"], 0.8).samples, 24_000
    )
    vars(kokoro)["prompts"] = replace(kokoro.prompts, validation=kokoro.prompts.validation[:1])
    vars(kokoro)["differentiable"] = kokoro.tts.differentiable(np.float64)
    reference, recipe = reference_of(path), kokoro.tts.recipe
    transcript = Transcript(kokoro, reference, prompt.text, "en-US", Events())
    style = StyleStage(
        kokoro, recipe, Target(reference, kokoro.encoder, recipe, 0), transcript, True
    )
    stage = AdapterStage(style, kokoro.config.adapter)
    voice = kokoro.tts.blend([kokoro.presets["af_sarah"]])
    return stage, stage.begin(State(voice, voice, voice, Calibration(("af_sarah",))), Events())


def test_the_gradient_of_a_crop_is_the_slope_of_its_loss(begun, rng):
    stage, state = begun
    state = replace(state, similarities=(0.0,))  # the first step is a prompt's

    def loss_and_pullback(voice):
        outputs, pullback, terms, _ = stage.forward(replace(state, voice=voice), rng)
        return total_loss(terms, outputs, np.random.default_rng(0), {}), pullback

    loss, pullback = loss_and_pullback(state.voice)
    assert loss.gradients["audio"].any()  # so the recording itself is in the loss
    gradients = pullback(loss.gradients)
    change = {name: 1e-7 * rng.standard_normal(x.shape) for name, x in offsets(state.voice).items()}
    above, below = (
        loss_and_pullback(state.voice | {name: sign * x for name, x in change.items()})[0].value
        for sign in (1, -1)
    )
    slope = sum(np.vdot(gradients[name], x) for name, x in change.items())
    assert slope == pytest.approx((above - below) / 2, rel=1e-3, abs=0)


def test_an_adapter_that_loses_words_scores_worse_and_is_weakened(begun, kokoro, monkeypatch):
    stage, state = begun
    voice = state.voice | {name: x + 0.01 for name, x in offsets(state.voice).items()}
    said = kokoro.prompts.validation[0].text

    def validated(heard):
        monkeypatch.setitem(vars(kokoro), "whisper", SimpleNamespace(transcribe=lambda *_: [heard]))
        return stage.validate(state, voice)

    clear, mumbled = validated(said), validated(said.rsplit(" ", 3)[0])
    assert mumbled.loss > clear.loss + 0.9
    assert clear.correct(voice) is voice
    weakened = mumbled.correct(voice)
    assert all(0 < x.min() <= x.max() < 0.009 for x in offsets(weakened).values())
    assert np.array_equal(weakened["style"], voice["style"])

    # So is a style, towards where it began.
    tts, change = kokoro.tts, np.full(128, 0.01, np.float32)
    styled = tts.moved(state.start, "timbre", change)
    kept = tts.part(stage.style.validate(state, styled).correct(styled), "timbre")
    assert kept - tts.part(state.start, "timbre") == pytest.approx(0.8 * change, abs=1e-5)
