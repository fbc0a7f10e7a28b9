"""The style stage's own pullback, which joins the model's, the speech's and the prior's."""

import numpy as np
import pytest
from msgspec import structs
from voiceclone_cli.enrollment.stages.style import StyleStage
from voiceclone_cli.enrollment.state import State
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.enrollment.transcript import Transcript

from tests.enrolling import reference_of
from tests.support import SAMPLES
from voiceclone_cli.base.events import Events
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.enrollment.losses.terms import total_loss
from voiceclone_cli.enrollment.models import Models


@pytest.mark.slow
def test_the_gradient_is_the_slope_of_the_loss_under_the_change_that_is_applied(tiny_model, rng):
    models = Models(load_config(), tiny_model, "spectral", threads=1)
    vars(models)["differentiable"] = models.tts.differentiable(np.float64)
    recipe = models.tts.recipe = structs.replace(
        models.tts.recipe, views=1, offset_weight=0.1, largest_term=0
    )
    target = Target(reference_of(SAMPLES / "ref.wav"), models.encoder, recipe, 0)
    transcript = Transcript(models, target.reference, None, "en", Events())
    stage = StyleStage(models, recipe, target, transcript, keep_pace=True)
    start, voice = models.presets["F1"], models.presets["F2"]
    timbre = voice["style_ttl"].astype(float)
    voice |= {"style_ttl": timbre / np.linalg.norm(timbre, axis=-1, keepdims=True)}
    calibration = stage.forward(State(start, voice, voice), rng).calibration

    def loss_and_pullback(voice):
        outputs, pullback, terms, _ = stage.forward(State(start, voice, voice, calibration), rng)
        return total_loss(terms, outputs, np.random.default_rng(0), {}), pullback

    loss, pullback = loss_and_pullback(voice)
    assert loss.gradients["offset"].any()
    change = 1e-8 * rng.standard_normal(timbre.shape)
    above, below = (
        loss_and_pullback(stage.apply(voice, {"timbre": sign * change}))[0].value
        for sign in (1, -1)
    )
    slope = np.vdot(pullback(loss.gradients)["timbre"], change)
    assert slope == pytest.approx((above - below) / 2, rel=1e-4, abs=0)


@pytest.mark.slow
def test_with_supertonic_a_helper_term_of_any_weight_cannot_outpull_the_speaker_term(tiny_model):
    models = Models(load_config(), tiny_model, "spectral", threads=1)
    reference, voice = reference_of(SAMPLES / "ref.wav"), models.presets["F1"]

    def gradient(**changes):
        recipe = structs.replace(models.tts.recipe, views=1, guard_weight=0, **changes)
        stage = StyleStage(models, recipe, Target(reference, models.encoder, recipe, 0), None, True)
        rng = np.random.default_rng(0)
        outputs, pullback, terms, _ = stage.forward(State(voice, voice, voice), rng)
        return pullback(total_loss(terms, outputs, rng, {}).gradients)["timbre"]

    speaker = gradient(pitch_weight=0)
    bounded, free = gradient(pitch_weight=1e6), gradient(pitch_weight=1e6, largest_term=0)
    assert np.linalg.norm(bounded - speaker) == pytest.approx(np.linalg.norm(speaker), rel=1e-3)
    assert np.linalg.norm(free - speaker) > 100 * np.linalg.norm(speaker)
