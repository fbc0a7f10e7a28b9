import numpy as np
import parselmouth
import pytest

from tests.singing import hertz_of, sung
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


def humming(sound, hertz, harmonics, decibels_under):
    phase = 2 * np.pi * hertz * np.arange(len(sound.samples)) / sound.rate
    hum = sum(np.sin(k * phase + k) / np.sqrt(k) for k in harmonics)
    gain = sound.samples.std() / hum.std() * 10 ** (-decibels_under / 20)
    return Sound(sound.samples + gain * hum, sound.rate)


@pytest.mark.parametrize(
    "hum",
    [
        (50, range(1, 30), 20),
        (60, range(1, 30), 10),
        (49.9, range(1, 30), 0),
        (60.05, range(1, 60), 30),
        (50, range(2, 20, 2), 15),
    ],
)
@pytest.mark.parametrize("speed", [1, 0.4])  # played slowly, she is a bass at 72 Hz
def test_mains_hum_is_not_taken_for_the_voice(hum, speed):
    voice = read_audio(SAMPLES / "ref.wav")
    voice = Sound(voice.samples[: round(speed * len(voice.samples))], round(speed * voice.rate))
    noisy = humming(voice, *hum)
    assert median_pitch(noisy) == pytest.approx(median_pitch(voice), rel=0.04)
    assert np.mean(track_pitch(noisy).hertz[track_pitch(voice).hertz == 0] > 0) < 0.2


@pytest.mark.parametrize("hertz", [50, 60, 100, 120, 200])
@pytest.mark.parametrize("vibrato", [0, 0.3])
def test_a_note_held_at_a_harmonic_of_the_mains_is_not_hum(hertz, vibrato):
    note = sung([69 + 12 * np.log2(hertz / hertz_of(69))], seconds=3, vibrato=vibrato)
    track = track_pitch(Sound(np.pad(note.samples, 3000), note.rate))
    assert track.hertz[25:-25] == pytest.approx(hertz, rel=0.05)
