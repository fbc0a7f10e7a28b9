import numpy as np
import pytest

from tests.models import opened
from voiceclone_cli.enrollment.prosody import Factors, log_measures, shift_prosody
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.prompts import prompts_in


def changes(model, net, voice, slower, higher):
    """The factors on length and any pitch, for a sentence that the shift was not fitted on."""
    prompts = prompts_in("en", model)
    shifted = shift_prosody(model, net, prompts.tuning, voice, Factors(slower, higher))
    before, after = (
        np.array([value for value, *_ in log_measures(net.predict_prosody(prompts.preview[1], v))])
        for v in (voice, shifted)
    )
    assert (model.part(shifted, "timbre") == model.part(voice, "timbre")).all()
    return np.exp(after - before)


@pytest.mark.parametrize("slower", [1 / 1.2, 1 / 0.8])
def test_supertonics_pace_is_set_in_its_voice(tiny_model, slower):
    model = opened(tiny_model)
    [length] = changes(model, model.differentiable(), read_presets(model)["F1"], slower, 1.5)
    assert length == pytest.approx(slower, rel=0.03)


@pytest.mark.kokoro
def test_kokoros_pace_and_pitch_move_independently(kokoro_folder):
    model = opened(kokoro_folder)
    net = model.differentiable()
    for wanted in ((1 / 0.8, 0.8), (1 / 1.2, 1.3)):
        assert changes(model, net, mean_voice(), *wanted) == pytest.approx(wanted, rel=0.1)
