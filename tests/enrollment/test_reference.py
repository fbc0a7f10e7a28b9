from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile

from tests.enrolling import reference_of
from tests.support import SAMPLES
from voiceclone_cli.enrollment.reference import hold_out, pooled
from voiceclone_cli.enrollment.result import HeldOutScore
from voiceclone_cli.speaker.spectral import SpectralEncoder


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


def test_each_clip_is_embedded_once_and_one_that_is_cut_again():
    [clip] = reference_of(SAMPLES / "ref.wav").clips
    whole, encoder = pooled([replace(clip) for _ in range(4)]), Mock(wraps=SpectralEncoder())
    fitted, _ = hold_out(whole)
    *_, embedding = (each.embedding(encoder) for each in (whole, whole, fitted, fitted))
    assert encoder.embed.call_count == 4 + 1
    assert np.array_equal(embedding, pooled(fitted.clips).embedding(SpectralEncoder()))


@pytest.mark.parametrize(("voice", "verdict"), [(0.75, "close to"), (0.5, "like"), (0.1, "unlike")])
def test_the_held_out_score_is_put_in_words(voice, verdict):
    assert f"the voice is {verdict} the person" in str(HeldOutScore(0.1, voice, 0.8))
