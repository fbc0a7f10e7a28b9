import numpy as np
import pytest
from scipy import signal

from tests.support import SAMPLES
from voiceclone_cli.audio.analysis.pace import find_peaks, speaking_seconds, syllable_rate
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound

RATE = 16_000
SAMPLE_SYLLABLES = 32
SPREAD = 0.09  # the standard deviation of one clip's count, on voices held out of the fit
BETWEEN_SENTENCES = round(4.8 * RATE)
# For each clip, by name: `syllables_in` of Whisper's transcript, so model-labelled.
REAL_SYLLABLES = [19, 31, 25, 37, 33, 38, 22, 24, 31, 39, 31, 30, 19, 15, 39, 29, 35, 26]


def count_syllables(x):
    return (syllable_rate(x) or 0) * speaking_seconds(x)


@pytest.fixture(scope="module")
def speech():
    return read_audio(SAMPLES / "ref.wav").at(RATE).samples


def played_at(speed, x):
    return Sound(x, round(speed * RATE)).at(RATE).samples


def with_pauses(speech):
    return np.pad(np.insert(speech, BETWEEN_SENTENCES, np.zeros(3 * RATE)), 4 * RATE)


def test_the_sample_is_measured_without_its_pauses(speech):
    assert 7.4 < speaking_seconds(speech) < 7.95  # it lasts 8.3 s, and 0.5 s of that is padding
    assert count_syllables(speech) == pytest.approx(SAMPLE_SYLLABLES, rel=2 * SPREAD)


@pytest.mark.slow
@pytest.mark.parametrize("gain", [1, 1e-3])
@pytest.mark.parametrize("noise_db", [-np.inf, -20])
def test_pauses_noise_and_level_change_little(speech, rng, noise_db, gain):
    x = with_pauses(speech)
    x = gain * (x + speech.std() * 10 ** (noise_db / 20) * rng.standard_normal(len(x), np.float32))
    assert speaking_seconds(x) == pytest.approx(speaking_seconds(speech), rel=0.04)
    assert count_syllables(x) == pytest.approx(count_syllables(speech), rel=0.05)


def test_peaks_and_their_prominences_equal_scipys(rng):
    y = rng.standard_normal(2000).cumsum()
    places, shapes = signal.find_peaks(y, prominence=0)
    np.testing.assert_array_equal(find_peaks(y), (places, shapes["prominences"]))


def test_a_breath_in_a_pause_is_not_speech(speech, rng):
    x = with_pauses(speech)
    x[10 * RATE : 11 * RATE] = 0.3 * speech.std() * rng.standard_normal(RATE)
    assert speaking_seconds(x) == pytest.approx(speaking_seconds(speech), abs=0.1)


@pytest.mark.parametrize(("gap", "counted"), [(0.1, 0.1), (0.4, 0)])
def test_a_closure_counts_and_a_pause_does_not(speech, gap, counted):
    x = np.insert(speech, round(0.25 * RATE), np.zeros(round(gap * RATE)))
    assert speaking_seconds(x) - speaking_seconds(speech) == pytest.approx(counted, abs=0.04)


@pytest.mark.parametrize("speed", [0.8, 1.2])
def test_speed_changes_the_time_and_not_the_count(speech, speed):
    x = played_at(speed, speech)
    assert speaking_seconds(x) == pytest.approx(speaking_seconds(speech) / speed, rel=0.04)
    assert count_syllables(x) == pytest.approx(SAMPLE_SYLLABLES, rel=2 * SPREAD)


@pytest.mark.parametrize("length", [0, 1, 300, RATE])
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_hiss_hold_no_speech(rng, length, level):
    x = level * rng.standard_normal(length, np.float32)
    assert speaking_seconds(x) == count_syllables(x) == 0


@pytest.mark.slow
@pytest.mark.parametrize("speed", [0.8, 1, 1.2])
def test_real_speech_is_counted_without_bias(shared, speed):
    paths = sorted(shared.glob("speech/*/*.flac"))
    counts = [count_syllables(played_at(speed, read_audio(path).samples)) for path in paths]
    ratios = np.divide(counts, REAL_SYLLABLES)
    assert np.mean(ratios) == pytest.approx(1, abs=0.05)
    assert np.std(ratios) < 0.1
