import numpy as np
import pytest
from scipy.signal import lfilter, welch

from tests.support import assert_pullback
from voiceclone_cli.audio.features.speech import drop_silence, room_noise, set_level, speech_mask


def blocks_at(decibels, rate, rng):
    gains = np.repeat(10 ** (np.array(decibels) / 20), round(0.03 * rate))
    return gains * rng.choice([-1, 1], len(gains))


@pytest.mark.parametrize("rate", [16000, 24000, 44100])
def test_speech_is_what_lies_within_30_db_with_a_margin_of_90_ms(rng, rate):
    x = blocks_at([-90] * 5 + [-20] * 4 + [-52] * 8 + [-48] + [-90] * 5, rate, rng)
    kept = [0] * 2 + [1] * 10 + [0] * 2 + [1] * 7 + [0] * 2
    assert np.array_equal(speech_mask(x, rate), np.repeat(kept, round(0.03 * rate)))


@pytest.mark.parametrize("length", [1, 479, 480, 1000, 5000])
@pytest.mark.parametrize("value", [0, 0.1, np.nan])
def test_something_is_always_kept(length, value):
    mask = speech_mask(np.full(length, value), 16000)
    assert mask.shape == (length,)
    assert mask.any()


@pytest.mark.parametrize("op", [set_level, lambda x: drop_silence(x, 1000)])
def test_the_pullbacks(rng, op):
    x = blocks_at([-90] * 6 + [-20] * 4 + [-90] * 6, 1000, rng)[:-7]
    assert_pullback(lambda x: op(x)[0], x, op(x)[1])
    y, pullback = op(x.astype(np.float32))
    assert y.dtype == pullback(y).dtype == np.float32


@pytest.mark.parametrize("gain", [1e-5, 1, 30])
def test_the_level_is_minus_26_dbfs(rng, gain):
    y, _ = set_level(gain * rng.standard_normal(1000))
    assert 10 * np.log10(np.mean(y**2)) == pytest.approx(-26)


def test_digital_silence_stays_finite(rng):
    silence = np.zeros(100, np.float32)
    y, pullback = set_level(silence)
    assert not y.any()
    assert np.isfinite(pullback(silence + 1)).all()
    assert not room_noise(silence, 16000).sample(50, rng).any()


def test_room_noise_has_the_backgrounds_spectrum_relative_to_the_speech(rng):
    background = lfilter([2e-3], [1, -0.5], rng.standard_normal(320_000))
    speech = np.concatenate([np.zeros(40_000), 0.2 * rng.standard_normal(280_000)])
    room = room_noise((background + speech).astype(np.float32), 16000)

    noise = room.sample(100_001, rng)
    assert (noise.shape, noise.dtype) == ((100_001,), np.float32)
    ratio = welch(0.2 * noise, nperseg=64)[1] / welch(background, nperseg=64)[1]
    assert np.abs(10 * np.log10(ratio)).max() < 1
    assert not np.array_equal(noise, room.sample(100_001, rng))
