from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.support import distance
from voiceclone_cli.ops.activations import leak
from voiceclone_cli.ops.conv import Conv
from voiceclone_cli.ops.conv_tiled import TiledKernel
from voiceclone_cli.ops.residual_step import residual_step
from voiceclone_cli.ops.threads import using_threads

kernels = st.tuples(st.sampled_from([1, 3, 5, 7, 11]), st.integers(1, 5))  # size, dilation


def plainly(conv, x):
    padded = np.pad(np.maximum(x, 0.1 * x), [(0, 0), *conv.padding, (0, 0)])
    return conv.plain.apply(padded) + conv.bias


@given(
    shapes=st.tuples(kernels, kernels),
    lanes=st.integers(1, 4),
    channels=st.integers(1, 40),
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
    x = rng.standard_normal((lanes, length, channels))
    with using_threads(threads), patch.object(TiledKernel, "block_rows", block_rows):
        y = residual_step(x.swapaxes(0, 1), leak(0.1), first, second)
    assert distance(y.swapaxes(0, 1), x + plainly(second, plainly(first, x))) < 1e-12
