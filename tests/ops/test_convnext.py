import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.ops.activations import tanh
from voiceclone_cli.ops.compose import chain
from voiceclone_cli.ops.conv import Conv
from voiceclone_cli.ops.convnext import MaskedConvNext
from voiceclone_cli.ops.gelu import gelu
from voiceclone_cli.ops.shapes import pad

few = st.integers(1, 7)


@given(batch=st.integers(1, 2), time=st.integers(1, 30), channels=few, size=few, dilation=few)
def test_the_block_equals_its_plain_parts(batch, time, channels, size, dilation):
    rng, reach = np.random.default_rng(time), dilation * (size - 1)
    x, grad = rng.standard_normal((2, batch, time, channels))
    bias, gamma = rng.standard_normal((2, channels))
    conv = Conv(rng.standard_normal((channels, 1, size)), bias, dilation=dilation, groups=channels)
    left, mask = rng.integers(reach + 1), rng.random((batch, time, 1)) < 0.9

    padded, pull_pad = pad(x * mask, [(0, 0), (left, reach - left)], "edge")
    mixed, pull_conv = conv(padded)
    branch, pull_branch = chain(mixed * mask, (tanh, gelu))
    d_branch = pull_pad(pull_conv(pull_branch(grad * mask * gamma) * mask))

    y, pullback = MaskedConvNext(conv, left, tanh, gelu, gamma)(x, mask)
    assert np.allclose(y, (x + gamma * branch) * mask, 0, 1e-12)
    assert np.allclose(pullback(grad), (grad + d_branch) * mask, 0, 1e-12)
