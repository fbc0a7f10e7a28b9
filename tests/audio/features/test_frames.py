import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import assert_pullback, distance
from voiceclone_cli.audio.features.frames import frame, power_spectrum


@given(length=st.integers(0, 60), size=st.integers(1, 20), hop=st.integers(1, 25))
def test_framing_and_its_pullback_match_plain_indexing(length, size, hop):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(length)
    indices = np.arange(0, length - size + 1, hop)[:, None] + np.arange(size)
    frames, pullback = frame(x, size, hop)
    assert np.array_equal(frames, x[indices])

    grad, expected = rng.standard_normal(frames.shape), np.zeros(length)
    np.add.at(expected, indices, grad)
    assert pullback(grad) == pytest.approx(expected)


@pytest.mark.parametrize(("size", "fft_size"), [(8, 8), (5, 8), (7, 7), (4, 9)])
def test_the_power_spectrum_and_its_pullback(rng, size, fft_size):
    x = rng.standard_normal((3, size))
    power, pullback = power_spectrum(x, fft_size)
    waves = np.exp(-2j * np.pi * np.outer(range(size), range(fft_size // 2 + 1)) / fft_size)
    assert distance(power, np.abs(x @ waves) ** 2) < 1e-12
    assert_pullback(lambda x: power_spectrum(x, fft_size)[0], x, pullback)
