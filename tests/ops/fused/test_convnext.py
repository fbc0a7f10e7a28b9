from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.ops.compose import no_grad
from voiceclone_cli.ops.conv.layers import Conv, EdgeConv
from voiceclone_cli.ops.convnext import ConvNext
from voiceclone_cli.ops.fused import convnext
from voiceclone_cli.ops.linear import Linear
from voiceclone_cli.ops.norms import LayerNorm

few = st.integers(1, 7)


@given(
    batch=st.integers(1, 2),
    time=st.integers(1, 30),
    channels=few,
    size=few,
    dilation=few,
    has_biases=st.booleans(),
)
def test_it_equals_the_plain_block(batch, time, channels, size, dilation, has_biases):
    rng, reach = np.random.default_rng(time), dilation * (size - 1)

    def weights(outputs, *shape):
        return rng.standard_normal(shape), rng.standard_normal(outputs) if has_biases else None

    x, grad = rng.standard_normal((2, batch, time, channels))
    gain, shift, gamma = rng.standard_normal((3, channels))
    conv = Conv(*weights(channels, channels, 1, size), dilation=dilation, groups=channels)
    left, norm = rng.integers(reach + 1), LayerNorm(gain, shift, 0.01)
    expand, contract = Linear(*weights(5, channels, 5)), Linear(*weights(channels, 5, channels))
    plain = ConvNext(EdgeConv(conv, left), norm, expand, contract, gamma)
    fused = convnext.FusedConvNext.of(plain)

    (y, pullback), (expected, pull_expected) = fused(x), plain(x)
    assert np.allclose(y, expected, 0, 1e-12)
    assert np.allclose(pullback(grad), pull_expected(grad), 0, 1e-12)
    with patch.object(convnext, "_BLOCK_FRAMES", 8), no_grad():
        assert np.allclose(fused(x)[0], expected, 0, 1e-12)
