import numpy as np
import pytest
import soundfile

from tests.enrolling import reference_of
from tests.support import SAMPLES
from voiceclone_cli.enrollment.reference import hold_out
from voiceclone_cli.enrollment.result import HeldOutScore


def test_speech_is_held_out_only_where_there_is_enough(tmp_path):
    short = reference_of(SAMPLES / "ref.wav")
    assert hold_out(short) == (short, None)

    samples, rate = soundfile.read(SAMPLES / "ref.wav")
    soundfile.write(tmp_path / "long.wav", np.tile(samples, 4), rate)
    whole = reference_of(tmp_path / "long.wav")
    fitted, held_out = hold_out(whole)
    assert fitted.speech_seconds == pytest.approx(whole.speech_seconds - 4)
    assert len(fitted.sound.samples) + len(held_out.samples) == len(whole.sound.samples)
    assert np.array_equal(held_out.samples, whole.sound.samples[-len(held_out.samples) :])


@pytest.mark.parametrize(("voice", "verdict"), [(0.75, "close to"), (0.5, "like"), (0.1, "unlike")])
def test_the_held_out_score_is_put_in_words(voice, verdict):
    assert f"the voice is {verdict} the person" in str(HeldOutScore(0.1, voice, 0.8))
