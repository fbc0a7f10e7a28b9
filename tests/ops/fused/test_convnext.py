from functools import partial
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.conv.layers import Conv
from voiceclone_cli.ops.fused import convnext
from voiceclone_cli.ops.gelu import gelu
from voiceclone_cli.ops.linear import Linear
from voiceclone_cli.ops.norms import LayerNorm
from voiceclone_cli.ops.shapes import pad

few = st.integers(1, 7)


@given(
    batch=st.integers(1, 2),
    time=st.integers(1, 30),
    channels=few,
    size=few,
    dilation=few,
    has_biases=st.booleans(),
)
def test_the_block_equals_its_plain_parts(batch, time, channels, size, dilation, has_biases):
    rng, reach = np.random.default_rng(time), dilation * (size - 1)

    def weights(outputs, *shape):
        return rng.standard_normal(shape), rng.standard_normal(outputs) if has_biases else None

    x, grad = rng.standard_normal((2, batch, time, channels))
    gain, shift, gamma = rng.standard_normal((3, channels))
    conv = Conv(*weights(channels, channels, 1, size), dilation=dilation, groups=channels)
    left, norm = rng.integers(reach + 1), LayerNorm(gain, shift, 0.01)
    expand, contract = Linear(*weights(5, channels, 5)), Linear(*weights(channels, 5, channels))
    padded = partial(pad, widths=[(0, 0), (left, reach - left)], mode="edge")
    branch, pull_branch = sequential(x, (padded, conv, norm, expand, gelu, contract))

    block = convnext.ConvNext.of(conv, left, norm, expand, contract, gamma)
    y, pullback = block(x)
    assert np.allclose(y, x + gamma * branch, 0, 1e-12)
    assert np.allclose(pullback(grad), grad + pull_branch(grad * gamma), 0, 1e-12)
    with patch.object(convnext, "_BLOCK_FRAMES", 8):
        assert np.allclose(block.forward(x[0]), y[0], 0, 1e-12)
