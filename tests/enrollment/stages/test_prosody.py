import pytest

from tests.models import opened
from voiceclone_cli.enrollment.prosody import shift_prosody, typical_prosody
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.prompts import load_prompts

PROMPTS = load_prompts()


def changes(model, chain, voice, slower, higher):
    """On a sentence that the shift was not fitted on."""
    shifted = shift_prosody(model, chain, PROMPTS.tuning, voice, slower, higher)
    before, after = (typical_prosody(chain, PROMPTS.preview[1], v) for v in (voice, shifted))
    assert (model.part(shifted, "timbre") == model.part(voice, "timbre")).all()
    return after[0] / before[0], before[1] and after[1] / before[1]


@pytest.mark.parametrize("slower", [1 / 1.2, 1 / 0.8])
def test_supertonics_pace_is_set_in_its_voice(tiny_model, slower):
    model = opened(tiny_model)
    length, pitch = changes(model, model.differentiable(), read_presets(model)["F1"], slower, 1.5)
    assert length == pytest.approx(slower, rel=0.03)
    assert pitch is None


@pytest.mark.kokoro
def test_kokoros_pace_and_pitch_move_independently(kokoro_folder):
    model = opened(kokoro_folder)
    chain = model.differentiable()
    for wanted in ((1 / 0.8, 0.8), (1 / 1.2, 1.3)):
        assert changes(model, chain, mean_voice(), *wanted) == pytest.approx(wanted, rel=0.1)
