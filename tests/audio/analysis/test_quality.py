from itertools import pairwise

import numpy as np
import pytest

from tests.support import SAMPLES
from voiceclone_cli.audio.analysis.quality import PIECE_SECONDS, best_speech, faults
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound

RATE = 16_000


@pytest.fixture(scope="module")
def speech():
    return read_audio(SAMPLES / "ref.wav").at(RATE).samples


def hiss(level, seconds, rng):
    return level * rng.standard_normal(round(seconds * RATE))


def noisy(x, decibels, rng):
    return x + x.std() * 10 ** (-decibels / 20) * rng.standard_normal(len(x))


def clipped(x, share=0.03):
    ceiling = np.quantile(np.abs(x), 1 - share)
    return x.clip(-ceiling, ceiling)


def melody(seconds, rng):
    times = np.arange(RATE // 2) / RATE
    pitches = 220 * 2 ** (rng.integers(12, size=2 * seconds) / 12)
    notes = sum(np.sin(2 * np.pi * k * pitches[:, None] * times) / k for k in range(1, 6))
    return 0.3 * (notes * np.exp(-5 * times) * (times < 0.4)).ravel()


def bangs(seconds, rng):
    return hiss(0.3, seconds, rng) * np.exp(-15 * (np.arange(seconds * RATE) / RATE % 0.4))


def only_fault(sound):
    (fault,) = faults(sound)
    return fault


@pytest.mark.parametrize("rate", [16_000, 22_050, 96_000])
@pytest.mark.parametrize("gain", [1e-3, 1.4])
def test_good_speech_has_no_faults(speech, rng, rate, gain):
    assert faults(Sound(gain * speech, RATE).at(rate)) == []
    assert faults(Sound(gain * noisy(speech, 25, rng), RATE).at(rate)) == []


def test_the_real_recordings_have_no_faults(shared):
    found = [faults(read_audio(path)) for path in (shared / "speech").glob("*/*.flac")]
    assert found == [[]] * 18


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_clipping_is_found_after_turning_down_and_resampling(speech, rate):
    assert "clipped" in only_fault(Sound(0.1 * clipped(speech), RATE).at(rate))


def test_clipping_is_found_on_one_side_and_beside_a_click(speech):
    x = np.maximum(speech, np.quantile(speech, 0.01))
    x[1000] = -1
    assert "clipped" in only_fault(Sound(x, RATE))


def test_noise_is_found_in_spite_of_digital_silence(speech, rng):
    assert "noisy" in only_fault(Sound(np.pad(noisy(speech, 8, rng), 3 * RATE), RATE))


def test_long_pauses_are_not_taken_for_noise(speech, rng):
    x = np.pad(speech, 60 * RATE)
    assert faults(Sound(x + 0.06 * speech.std() * rng.standard_normal(len(x)), RATE)) == []


@pytest.mark.parametrize("rate", [8000, 16_000, 48_000])
def test_a_telephone_call_is_found_at_any_rate(speech, rate):
    assert "telephone" in only_fault(Sound(speech, RATE).at(8000).at(rate))


@pytest.mark.parametrize("length", [0, 1, 5 * RATE])
def test_silence_has_no_faults_and_is_still_cut(length):
    silence = Sound(np.zeros(length), RATE)
    assert faults(silence) == []
    assert len(best_speech(silence, 2).samples) == min(length, 2 * RATE)


def test_a_short_recording_is_returned_as_it_is(speech):
    sound = Sound(speech, RATE)
    assert best_speech(sound, 10) is sound


def origins(result, source):
    """Where each sample came from, in a source whose values rarely repeat."""
    pairs = {pair: index for index, pair in enumerate(pairwise(source))}
    found = [pairs.get(pair) for pair in zip(result[:-1:50], result[1::50], strict=True)]
    return np.array([index for index in found if index is not None])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["noisy", "clipped", "melody", "bangs", "silence"])
def test_the_good_speech_is_kept_in_order(speech, rng, kind):
    bad = {
        "noisy": noisy(speech, 8, rng),
        "clipped": clipped(speech),
        "melody": melody(8, rng),
        "bangs": bangs(8, rng),
        "silence": np.zeros(8 * RATE),
    }[kind]
    parts = [np.pad(part, RATE // 2) for part in (bad, speech, bad, speech, bad)]
    is_good = np.repeat([False, True, False, True, False], list(map(len, parts)))
    source = Sound(np.concatenate(parts) + 1e-3 * rng.standard_normal(len(is_good)), RATE)

    result = best_speech(source, 14)
    kept = origins(result.samples, source.samples)
    assert result.seconds == pytest.approx(14, abs=PIECE_SECONDS[1] / 2)  # pieces are whole
    assert is_good[kept].mean() > 0.95
    assert (np.diff(kept) > 0).all()


def test_cuts_fall_in_pauses_and_some_pause_is_kept(speech, rng):
    phrase = np.pad(speech[round(4.85 * RATE) :], RATE)
    source = Sound(np.tile(phrase, 8) + 1e-3 * rng.standard_normal(8 * len(phrase)), RATE)
    result = best_speech(source, 12).samples
    phrases = (result @ result) / (phrase @ phrase)
    assert phrases == pytest.approx(3, abs=0.01)
    assert result[: RATE // 8].std() == pytest.approx(1e-3, rel=0.1)


def test_a_little_speech_is_not_made_up_with_noise(speech, rng):
    x = np.pad(speech, 30 * RATE)
    result = best_speech(Sound(x + 1e-3 * rng.standard_normal(len(x)), RATE), 30)
    assert 7 < result.seconds < 10
