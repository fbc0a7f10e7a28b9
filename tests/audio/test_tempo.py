import numpy as np
import pytest

from voiceclone_cli.audio.tempo import change_tempo

RATE = 24_000


@pytest.mark.parametrize("factor", [0.5, 0.8, 1.3, 2])
@pytest.mark.parametrize("hertz", [80, 220])
def test_a_note_keeps_its_pitch_and_level_and_ends_in_proportion(factor, hertz):
    time = np.arange(2 * RATE) / RATE
    changed = change_tempo(np.sin(2 * np.pi * hertz * time) * (time < 1), RATE, factor)
    assert len(changed) == round(2 * RATE / factor)
    assert np.flatnonzero(abs(changed) > 0.5)[-1] / RATE == pytest.approx(1 / factor, abs=0.04)
    note = changed[RATE // 20 :][: RATE // 4]
    power = abs(np.fft.rfft(note)) ** 2
    assert power[hertz // 4] > 0.98 * power.sum()
    assert note.std() == pytest.approx(0.5**0.5, rel=0.02)


@pytest.mark.parametrize("length", [0, 1, 500])
@pytest.mark.parametrize("factor", [0.5, 2])
def test_very_short_sounds_pass(length, factor):
    assert len(change_tempo(np.ones(length), RATE, factor)) == round(length / factor)
