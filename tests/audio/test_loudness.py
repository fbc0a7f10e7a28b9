import numpy as np
import pytest

from voiceclone_cli.audio.loudness import at_loudness, loudness
from voiceclone_cli.audio.sound import Sound


def tone(seconds, rate=24_000, peak=0.1):
    return peak * np.sin(2 * np.pi * 997 * np.arange(round(seconds * rate)) / rate)


@pytest.mark.parametrize("rate", [24_000, 44_100])
def test_the_standards_tone_has_its_stated_loudness(rate):
    """BS.1770 gives -3.01 LUFS for 997 Hz at full scale, in one channel."""
    assert loudness(Sound(tone(30, rate), rate)) == pytest.approx(-23.01, abs=0.1)


@pytest.mark.parametrize("seconds", [0.1, 3])
def test_a_peaky_sound_reaches_the_loudness_under_the_ceiling(seconds):
    samples = tone(seconds, peak=0.02)
    samples[::8000] = 0.5
    result = at_loudness(Sound(samples, 24_000), -16, ceiling_db=-3)
    assert loudness(result) == pytest.approx(-16, abs=0.1)
    assert np.abs(result.samples).max() <= 10 ** (-3 / 20) + 1e-6


def test_silence_stays_silent():
    assert not at_loudness(Sound(np.zeros(100), 24_000), -16).samples.any()
