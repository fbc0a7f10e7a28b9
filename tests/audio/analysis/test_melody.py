import numpy as np
import pytest

from tests.singing import hertz_of, melody, sung
from tests.support import SAMPLES
from voiceclone_cli.audio.analysis.melody import track_melody
from voiceclone_cli.audio.features.mel import OPENVPI
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound


def tracked(sound):
    times = OPENVPI.times(int(sound.seconds * 44_100 / 512))
    f0 = track_melody(sound, times, threads=1)
    return times, f0


@pytest.mark.parametrize("note", [40, 57, 76])
def test_vibrato_is_followed_within_a_cent_or_two(note):
    times, f0 = tracked(sung([note], seconds=1, vibrato=0.5))
    truth = hertz_of(melody([note], 16_000, 1, 0.5))[(16_000 * times).astype(int)]
    assert np.median(np.abs(1200 * np.log2((f0 / truth)[5:-5]))) < 1.5


@pytest.mark.parametrize("vowel", "aiu")
@pytest.mark.parametrize("note", [85, 86, 91, 95])
def test_a_leap_to_the_sixth_octave_is_tracked(vowel, note):
    times, f0 = tracked(sung([57, 59, note, 57], vowel, seconds=0.4))
    np.testing.assert_allclose(f0[np.abs(times - 1) < 0.14], hertz_of(note), rtol=0.03)


@pytest.mark.parametrize("seconds", [0.05, 0.5])
def test_a_whistle_in_speech_is_not(seconds):
    speech = read_audio(SAMPLES / "ref.wav").at(16_000).samples[:48_000]
    whistle = 0.1 * np.sin(2 * np.pi * 1500 * np.arange(16_000 * seconds) / 16_000)
    _, f0 = tracked(Sound(np.concatenate([speech[:24_000], whistle, speech[24_000:]]), 16_000))
    assert 100 < f0.max() < 600


@pytest.mark.parametrize("neighbours", [[], [45]], ids=["alone", "in a tune"])
@pytest.mark.parametrize("note", [23, 28, 31, 96, 97, 100])
def test_a_note_beyond_swift_f0_s_range_is_tracked(note, neighbours):
    sound = sung([*neighbours, note, *neighbours], seconds=0.6, vibrato=0.1)
    times, f0 = tracked(sound)
    np.testing.assert_allclose(f0[np.abs(times - sound.seconds / 2) < 0.2], hertz_of(note), 0.02)


def test_a_held_top_note_with_faint_overtones_is_no_whistle():
    phase = 2 * np.pi * 1175 * np.arange(8000) / 16_000
    top = 0.1 * np.sin(phase) + 0.001 * np.sin(2 * phase)
    times, f0 = tracked(Sound(np.concatenate([sung([57, 59]).samples, top]), 16_000))
    np.testing.assert_allclose(f0[np.abs(times - 1.25) < 0.2], 1175, rtol=0.01)


def test_a_strong_second_harmonic_is_not_taken_for_the_pitch():
    phase = 2 * np.pi * 400 * np.arange(16_000) / 16_000
    samples = sum(gain * np.sin(k * phase) for k, gain in enumerate([0.03, 0.2, 0.03, 0.01], 1))
    np.testing.assert_allclose(tracked(Sound(samples, 16_000))[1][5:-5], 400, rtol=0.01)


@pytest.mark.parametrize("noise", ["hiss", "hum"])
def test_a_tune_is_tracked_in_noise_and_its_rests_are_not(noise, rng):
    voice = np.pad(sung([50, 57, 53], vibrato=0).samples, 12_000)
    mains = sum(np.sin(2 * np.pi * 100 * k * np.arange(len(voice)) / 16_000) / k for k in (1, 2, 3))
    added = 0.05 * (mains if noise == "hum" else rng.standard_normal(len(voice)))
    times, f0 = tracked(Sound(voice + added, 16_000))
    np.testing.assert_allclose(np.interp([1, 1.5, 2], times, f0), hertz_of([50, 57, 53]), 0.01)
    assert np.mean(f0[np.abs(times - 1.5) > 0.9] > 0) < 0.1
