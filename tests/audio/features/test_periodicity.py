import numpy as np
import pytest

from tests.support import SAMPLES
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.features import periodicity
from voiceclone_cli.audio.features.periodicity import log_pitch, roughness
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.speaker.embedding import speech_of

RATE = 16_000


def vowel(hertz):
    harmonics = np.arange(1, 9)
    phases = 2 * np.pi * hertz * np.outer(np.arange(RATE // 2) / RATE, harmonics)
    return np.sin(phases) @ (0.1 / harmonics)


@pytest.mark.parametrize("hertz", [80, 123.4, 211, 340])
@pytest.mark.parametrize("guess", [0.5, 0.7, 1, 1.4, 2])
def test_a_steady_pitch_is_found_between_the_lags(hertz, guess):
    assert np.exp(log_pitch(vowel(hertz), hertz * guess)[0]) == pytest.approx(hertz, rel=0.002)


def test_its_gradient_knows_how_a_change_of_pitch_changes_the_waveform():
    gradient = log_pitch(vowel(150), 170)[1](np.ones(()))
    by_log_pitch = (vowel(150 * (1 + 1e-7)) - vowel(150)) / 1e-7
    assert gradient @ by_log_pitch == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("guess", [0.7, 1, 1.4])
def test_it_agrees_with_the_pitch_tracker_on_speech(guess):
    sound = read_audio(SAMPLES / "ref.wav")
    tracked = median_pitch(sound)
    assert np.exp(log_pitch(speech_of(sound), guess * tracked)[0]) == pytest.approx(
        tracked, rel=0.06
    )


@pytest.mark.parametrize("octaves", [-1, 1])
def test_most_of_an_octave_is_heard_though_some_frames_are_out_of_range(octaves):
    sound = read_audio(SAMPLES / "ref.wav")
    goal = median_pitch(sound) / 2**octaves
    heard = (log_pitch(speech_of(sound), goal)[0] - np.log(goal)) / np.log(2)
    assert 0.6 < heard / octaves < 1.1


def test_silence_has_a_finite_pitch_and_no_gradient():
    value, pullback = log_pitch(np.zeros(4000), 150)
    assert np.isfinite(value)
    assert not pullback(np.ones(())).any()


def test_roughness_is_the_share_of_noise(rng):
    clean = vowel(150)
    noisy = clean + clean.std() / 2 * rng.standard_normal(len(clean))
    assert np.exp(roughness(noisy, 150)[0]) == pytest.approx(0.2, abs=0.02)


@pytest.mark.parametrize("curvature", [1e-4, 1e-12])
def test_a_flat_peak_has_no_larger_gradient_than_a_pure_tone(monkeypatch, curvature):
    def steepest(bend):
        def correlate(x, lags):
            return 0.9 - bend / 2 * (np.array([lags]) - 100.3) ** 2, lambda grad: grad

        monkeypatch.setattr(periodicity, "_correlate_vowels", correlate)
        return np.abs(log_pitch(np.zeros(1), 160)[1](np.ones(()))).max()

    monkeypatch.setattr(periodicity, "_OCTAVE_COST", 0)
    assert 0 < steepest(curvature) < 2 * steepest((2 * np.pi / 100) ** 2)
