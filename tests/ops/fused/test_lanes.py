import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.ndimage import convolve1d, correlate1d

from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.fused.lanes import Lanes


@given(length=st.integers(1, 5000), channels=st.integers(1, 40), reach=st.integers(0, 6))
@example(length=4999, channels=16, reach=4)
def test_lanes_change_nothing(length, channels, reach):
    rng = np.random.default_rng(length)
    (x, grad), taps = rng.standard_normal((2, length, channels)), rng.standard_normal(2 * reach + 1)

    def smear(x):
        y = convolve1d(x, taps, axis=0, mode="constant")
        return y, lambda grad: correlate1d(grad, taps, axis=0, mode="constant")

    lanes = Lanes.fitting(x, reach)
    y, pullback = sequential(x, (lanes.split, smear, lanes.join))
    expected, pull_expected = smear(x)
    np.testing.assert_array_equal(y, expected)
    np.testing.assert_allclose(pullback(grad), pull_expected(grad), rtol=0, atol=1e-13)


def test_a_long_narrow_signal_gets_wide_rows():
    x = np.zeros((32_008, 16))
    assert Lanes.fitting(x, 4).split(x)[0].shape == (1008, 32, 16)
