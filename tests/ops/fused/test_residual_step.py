from functools import partial
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import distance
from voiceclone_cli.ops.compose import no_grad
from voiceclone_cli.ops.conv import winograd
from voiceclone_cli.ops.conv.fast import FastConv
from voiceclone_cli.ops.conv.layers import Conv
from voiceclone_cli.ops.fused.residual_step import residual_step
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.vocoders.nsf.generator import ResBlock

kernels = st.tuples(st.sampled_from([1, 3, 5, 7, 11]), st.integers(1, 5))  # size, dilation


def fused(first, second):
    return partial(residual_step, conv1=FastConv(first), conv2=FastConv(second), slope=0.1)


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
    step = fused(first, second)
    blocks = patch.multiple(winograd, _BLOCK_TILES=0, _BLOCK_VALUES=block_rows * channels)
    with using_threads(threads), blocks:
        y, pullback = step(x.swapaxes(0, 1))
        d_x = pullback(grad.swapaxes(0, 1))
        with no_grad():
            np.testing.assert_array_equal(step(x.swapaxes(0, 1))[0], y)
    expected, pull_expected = ResBlock((first,), (second,))(x)
    assert distance(y.swapaxes(0, 1), expected) < 1e-12
    assert distance(d_x.swapaxes(0, 1), pull_expected(grad)) < 1e-12


def test_float64_input_is_not_rounded_to_the_weights_precision():
    rng = np.random.default_rng(0)
    conv = Conv(rng.standard_normal((8, 8, 7), np.float32), np.ones(8, np.float32), padding=3)
    step = fused(conv, conv)
    x, direction, grad = rng.standard_normal((3, 300, 1, 8))
    change = step(x + 1e-7 * direction)[0] - step(x - 1e-7 * direction)[0]
    _, pullback = step(x)
    assert np.vdot(change, grad) / 2e-7 == pytest.approx(np.vdot(pullback(grad), direction), 1e-5)
