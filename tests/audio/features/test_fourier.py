import numpy as np
import pytest
from scipy import fft, ndimage

from tests.support import distance
from voiceclone_cli.audio.features.fourier import fast_length, irfft, rfft, smoothed


@pytest.mark.parametrize("axis", [0, -1])
def test_the_transforms_are_scipys_and_stay_in_float32(rng, axis):
    x = rng.standard_normal((50, 7), np.float32)
    spectrum = rfft(x, 60, axis)
    assert spectrum.dtype == np.complex64
    assert np.abs(spectrum - fft.rfft(x, 60, axis, "ortho")).max() < 1e-5
    assert distance(irfft(spectrum, axis=axis)[:50, :7], x) < 1e-6


def test_a_fast_length_is_near_and_has_small_factors():
    for least in [*range(1, 300), 140_001]:
        length = fast_length(least)
        assert least <= length <= 1.25 * least
        assert fft.next_fast_len(length, real=True) == length


@pytest.mark.parametrize("shape", [(200,), (200, 2), (3, 1)])
def test_smoothing_is_scipys(rng, shape):
    x = rng.normal(size=shape)
    assert distance(smoothed(x, 8.3), ndimage.gaussian_filter1d(x, 8.3, 0, truncate=3)) < 1e-12
