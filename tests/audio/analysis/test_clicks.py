import numpy as np
import pytest

from tests.sounds import vowel
from tests.support import SAMPLES
from voiceclone_cli.audio.analysis.clicks import without_clicks
from voiceclone_cli.audio.analysis.pace import syllable_rate
from voiceclone_cli.audio.analysis.pitch import median_pitch, track_pitch
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound

RATE = 16000
CLEAN = read_audio(SAMPLES / "ref.wav").at(RATE)


def measures(sound):
    pace = syllable_rate(sound.samples)
    return np.mean(track_pitch(sound).hertz > 0), median_pitch(sound), pace


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["click", "crackle", "thump"])
def test_a_quiet_recording_measures_the_same_with_a_loud_noise_in_it(rng, kind):
    samples = 0.01 * CLEAN.samples
    if kind == "thump":
        samples[-8000:] += rng.uniform(-1, 1, 8000) * np.exp(-np.arange(8000) / 1000)
    else:
        samples[rng.integers(len(samples), size=1 if kind == "click" else 6)] = 0.99
    assert measures(Sound(samples, RATE)) == pytest.approx(measures(CLEAN), rel=0.06)


def test_clean_speech_is_untouched():
    assert without_clicks(CLEAN) is CLEAN


def test_one_short_note_in_a_quiet_room_keeps_its_pitch(rng):
    samples = 1e-4 * rng.standard_normal(4 * RATE)
    samples[RATE : RATE + 2400] += vowel(RATE, 0.15)
    hertz = track_pitch(Sound(samples, RATE)).hertz
    assert np.median(hertz[hertz > 0]) == pytest.approx(140, rel=0.03)
