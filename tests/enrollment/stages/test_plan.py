from types import SimpleNamespace

import pytest
from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.stages.plan import plan_stages

from voiceclone_cli.config.settings import load_config

CONFIG = load_config()
STYLE, ADAPTER = CONFIG.recipes["kokoro"].steps, CONFIG.adapter.steps


def steps(
    cap=None, speech=9, done=None, adapt=True, takes_adapter=True, spectral=False, words=True
):
    tts = SimpleNamespace(recipe=CONFIG.recipes["kokoro"], takes_adapter=takes_adapter)
    models = SimpleNamespace(tts=tts, config=CONFIG, steps=cap)
    clips = [SimpleNamespace(speech_seconds=speech)]
    target = SimpleNamespace(reference=SimpleNamespace(clips=clips), is_spectral=spectral)
    resumed = [] if done is None else [SimpleNamespace(step=done)]
    stages = plan_stages(
        Job([], adapt=adapt), models, target, SimpleNamespace(can_be_aligned=words), resumed
    )
    return [stage.schedule.steps for stage in stages]


def test_more_speech_gets_more_steps_up_to_a_limit():
    assert steps() == [STYLE, ADAPTER]
    assert steps(speech=40) == [STYLE, 2 * ADAPTER]
    assert steps(speech=600) == [STYLE, CONFIG.adapter.most_steps]


def test_without_an_encoder_more_of_the_steps_copy_the_recording():
    for_style, for_adapter = steps(spectral=True)
    assert for_style + for_adapter == STYLE + ADAPTER
    assert for_adapter > ADAPTER


def test_an_adapter_needs_an_encoder_or_words():
    assert steps(words=False) == [STYLE, ADAPTER]
    assert steps(words=False, spectral=True) == [STYLE]


def test_the_second_stage_can_be_declined_and_supertonic_has_none():
    assert steps(adapt=False) == steps(takes_adapter=False) == [STYLE]
    assert steps(cap=9, adapt=False) == [9]


@pytest.mark.parametrize("cap", [0, 1, 2, 7, 500])
def test_a_cap_is_for_both_stages_together(cap):
    assert sum(steps(cap)) == cap
    assert len(steps(cap)) == 1 + (cap > 1)


def test_steps_of_a_run_that_had_one_stage_count_against_the_cap():
    assert steps(cap=60, done=50) == [50, 10]
