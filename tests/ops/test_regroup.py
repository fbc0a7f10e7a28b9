import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.ops.shapes import regroup


@given(shape=st.lists(st.integers(1, 5), min_size=1, max_size=4), data=st.data())
def test_regrouping_equals_splitting_and_joining(shape, data):
    axes = st.integers(-len(shape), len(shape) - 1)
    count, source, target = map(data.draw, (st.integers(1, 4), axes, axes))
    shape[source] *= count
    x = np.random.default_rng(0).standard_normal(shape)
    y, pullback = regroup(x, count, source, target)
    assert np.array_equal(y, np.concatenate(np.split(x, count, source), target))
    assert np.array_equal(pullback(y), x)  # a permutation's transpose undoes it
