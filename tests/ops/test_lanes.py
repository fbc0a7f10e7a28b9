import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.ndimage import convolve1d

from voiceclone_cli.ops.lanes import in_lanes


@given(length=st.integers(1, 5000), channels=st.integers(1, 40), reach=st.integers(0, 6))
@example(length=4999, channels=16, reach=4)
def test_lanes_change_nothing(length, channels, reach):
    rng = np.random.default_rng(length)
    x, taps = rng.standard_normal((length, channels)), rng.standard_normal(2 * reach + 1)

    def smear(x):
        return convolve1d(x, taps, axis=0, mode="constant")

    np.testing.assert_array_equal(in_lanes(smear, x, reach), smear(x))


def test_a_long_narrow_signal_gets_wide_rows():
    shapes = []
    in_lanes(lambda x: shapes.append(x.shape) or x, np.zeros((16_008, 16)), 4)
    assert shapes == [(1008, 16, 16)]
