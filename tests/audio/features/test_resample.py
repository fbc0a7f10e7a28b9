import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from tests.support import distance
from voiceclone_cli.audio.features.resample import resample

RATES = [(24000, 16000), (44100, 16000), (22050, 16000), (16000, 24000), (16000, 16000)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rates", RATES)
def test_white_noise_comes_out_as_from_soxr(rng, rates, dtype):
    x = rng.standard_normal(20011).astype(dtype)
    y, pullback = resample(x, *rates)
    assert distance(y, soxr.resample(x, *rates)) < 2e-3
    assert y.dtype == pullback(y).dtype == dtype


@pytest.mark.parametrize("rate", [24000, 44100])
@pytest.mark.parametrize(("hertz", "gain"), [(100, 1), (7200, 1), (8050, 0), (11000, 0)])
def test_tones_pass_below_the_edge_and_do_not_alias_above_it(rate, hertz, gain):
    def tone(rate):
        return np.sin(2 * np.pi * hertz * np.arange(rate // 10) / rate)

    error = resample(tone(rate), rate, 16000)[0] - gain * tone(16000)
    assert np.abs(error[100:-100]).max() < 1e-5


@given(rates=st.sampled_from(RATES), length=st.integers(1, 2000))
def test_the_pullback_is_the_transpose(rates, length):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(length)
    y, pullback = resample(x, *rates)
    grad = rng.standard_normal(len(y))
    assert abs(len(y) - length * rates[1] / rates[0]) <= 0.5
    assert grad @ y == pytest.approx(pullback(grad) @ x, abs=1e-10)
