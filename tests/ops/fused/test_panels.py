from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import distance
from voiceclone_cli.ops.compose import no_grad, sequential
from voiceclone_cli.ops.fused import panel_layers
from voiceclone_cli.ops.fused.panel_layers import PanelFeedForward, PanelLinear, in_panels
from voiceclone_cli.ops.fused.panels import PANEL
from voiceclone_cli.ops.gelu import gelu
from voiceclone_cli.ops.linear import FeedForward, Linear
from voiceclone_cli.ops.optimize import optimized
from voiceclone_cli.parallel.memory import aligned
from voiceclone_cli.parallel.threads import using_threads

TOLERANCE = {np.float32: 1e-5, np.float64: 1e-12}
widths = (st.integers(1, 5) | st.integers(1, 300)).map(lambda panels: panels * PANEL)


def dense(rng, inputs, outputs, dtype=np.float32, has_bias=True):
    weight = rng.standard_normal((inputs, outputs), dtype) / inputs**0.5
    return Linear(weight, rng.standard_normal(outputs, dtype) if has_bias else None)


@given(
    batch=st.lists(st.integers(1, 2), max_size=1),
    rows=st.integers(1, 250),
    inputs=st.integers(1, 20).map(lambda panels: panels * PANEL),
    hidden=widths,
    has_bias=st.booleans(),
    dtype=st.sampled_from(list(TOLERANCE)),
    threads=st.integers(1, 3),
)
def test_tuned_dense_layers_equal_plain_ones(batch, rows, inputs, hidden, has_bias, dtype, threads):
    rng = np.random.default_rng(rows)
    expand, contract = (dense(rng, *s, dtype, has_bias) for s in [(inputs, hidden), (hidden, 24)])
    x, grad = (rng.standard_normal((*batch, rows, width), dtype) for width in (inputs, 24))
    expected, pull_expected = sequential(x.astype(float), (expand, gelu, contract))

    fused = FeedForward(expand, contract)
    with using_threads(threads):
        with no_grad():
            assert distance(fused(x)[0], expected) < TOLERANCE[dtype]
        for ops in (
            [fused],
            [PanelFeedForward(fused)],
            [PanelLinear(expand), gelu, PanelLinear(contract)],
        ):
            y, pullback = sequential(x, ops)
            assert y.dtype == pullback(grad).dtype == dtype
            assert distance(y, expected) < TOLERANCE[dtype]
            assert distance(pullback(grad), pull_expected(grad.astype(float))) < TOLERANCE[dtype]


@pytest.mark.parametrize(
    ("shape", "dtype", "is_favoured", "kinds"),
    [
        ((256, 512), np.float32, True, (PanelLinear, PanelFeedForward)),
        ((256, 512), np.float32, False, (Linear, FeedForward)),
        ((256, 512), np.float64, True, (Linear, FeedForward)),
        ((256, 513), np.float32, True, (Linear, FeedForward)),
        ((64, 128), np.float32, True, (Linear, FeedForward)),
    ],
)
def test_panels_are_used_only_where_they_gain(rng, shape, dtype, is_favoured, kinds):
    expand, contract = dense(rng, *shape, dtype), dense(rng, *shape[::-1], dtype)
    with patch.object(panel_layers, "blas_favours_panels", lambda: is_favoured):
        layers = optimized((expand, FeedForward(expand, contract)), in_panels)
    assert tuple(map(type, layers)) == kinds


def test_arrays_start_at_a_cache_line():
    arrays = [aligned((size, 3), np.float32) for size in range(40)]
    assert {array.ctypes.data % 64 for array in arrays} == {0}
