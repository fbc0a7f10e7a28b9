from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import distance
from voiceclone_cli.ops.activations import leaky_relu
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.conv.layers import Conv
from voiceclone_cli.ops.conv.winograd import WinogradKernel
from voiceclone_cli.ops.fused.residual_step import ResidualStep
from voiceclone_cli.parallel.threads import using_threads

kernels = st.tuples(st.sampled_from([1, 3, 5, 7, 11]), st.integers(1, 5))  # size, dilation


def plainly(conv, x):
    return sequential(x, (partial(leaky_relu, slope=0.1), conv._by_windows))


@given(
    shapes=st.tuples(kernels, kernels),
    lanes=st.integers(1, 4),
    channels=st.integers(1, 40) | st.just(65),
    length=st.integers(1, 40) | st.integers(1, 2000),
    block_rows=st.integers(1, 3000),
    threads=st.integers(1, 3),
)
def test_it_equals_the_plain_ops_in_turn(shapes, lanes, channels, length, block_rows, threads):
    rng = np.random.default_rng(length)
    first, second = (
        Conv(
            rng.standard_normal((channels, channels, size)),
            rng.standard_normal(channels),
            dilation=dilation,
            padding=dilation * (size // 2),
        )
        for size, dilation in shapes
    )
    x, grad = rng.standard_normal((2, lanes, length, channels))
    step = ResidualStep(first, second, 0.1)
    with using_threads(threads), patch.object(WinogradKernel, "block_rows", block_rows):
        y, pullback = step(x.swapaxes(0, 1))
        d_x = pullback(grad.swapaxes(0, 1))
        np.testing.assert_array_equal(step.forward(x.swapaxes(0, 1)), y)
    branch, pull_branch = sequential(x, (partial(plainly, first), partial(plainly, second)))
    assert distance(y.swapaxes(0, 1), x + branch) < 1e-12
    assert distance(d_x.swapaxes(0, 1), grad + pull_branch(grad)) < 1e-12


def test_float64_input_is_not_rounded_to_the_weights_precision():
    rng = np.random.default_rng(0)
    conv = Conv(rng.standard_normal((8, 8, 7), np.float32), np.ones(8, np.float32), padding=3)
    step = ResidualStep(conv, conv, 0.1)
    x, direction, grad = rng.standard_normal((3, 300, 1, 8))
    change = step.forward(x + 1e-7 * direction) - step.forward(x - 1e-7 * direction)
    _, pullback = step(x)
    assert np.vdot(change, grad) / 2e-7 == pytest.approx(np.vdot(pullback(grad), direction), 1e-5)
