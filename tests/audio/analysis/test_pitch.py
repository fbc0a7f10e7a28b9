import numpy as np
import parselmouth
import pytest

from tests.support import SAMPLES
from voiceclone_cli.audio.analysis.pitch import median_pitch, track_pitch
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound


@pytest.mark.parametrize(("rate", "hertz"), [(8000, 90), (24000, 210), (44100, 440)])
def test_a_tone_is_tracked_while_it_lasts(rate, hertz):
    t = np.arange(rate) / rate
    tone = sum(0.1 * np.sin(2 * np.pi * k * hertz * t) / k for k in range(1, 9))
    track = track_pitch(Sound(np.pad(tone, (rate, 0)), rate), threads=1)
    assert not track.hertz[track.times < 0.95].any()
    assert track.hertz[np.abs(track.times - 1.5) < 0.4] == pytest.approx(hertz, rel=0.02)


@pytest.mark.parametrize("gain", [1, 1e-3])
def test_the_median_agrees_with_praat_at_any_level(gain):
    sound = read_audio(SAMPLES / "ref.wav")
    praat = parselmouth.Sound(sound.samples, sound.rate).to_pitch().selected_array["frequency"]
    found = median_pitch(Sound(gain * sound.samples, sound.rate))
    assert found == pytest.approx(np.median(praat[praat > 0]), rel=0.03)


@pytest.mark.parametrize(("length", "gain"), [(0, 0), (1, 1), (100, 1), (44100, 0), (44100, 1)])
def test_silence_noise_and_scraps_have_no_pitch(rng, length, gain):
    assert median_pitch(Sound(gain * rng.standard_normal(length), 44100)) is None
