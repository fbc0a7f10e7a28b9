import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import distance
from voiceclone_cli.ops.conv.blocks import correlate, padded_rows
from voiceclone_cli.ops.conv.depthwise import DepthwiseKernel
from voiceclone_cli.ops.conv.direct import DirectKernel
from voiceclone_cli.ops.conv.im2col import Im2colKernel
from voiceclone_cli.ops.conv.layers import Conv, ConvTranspose
from voiceclone_cli.ops.conv.winograd import WinogradKernel
from voiceclone_cli.ops.optimize import optimized
from voiceclone_cli.parallel.threads import using_threads

small = st.integers(1, 4)
lengths = st.integers(1, 40) | st.integers(1, 6000)
TOLERANCE = {np.float32: 1e-5, np.float64: 1e-12}


def by_definition(x, weight, stride, dilation, padding, groups):
    """x is [time, inputs]."""
    x = np.pad(x, (padding, (0, 0)))
    outputs, inputs, kernel = weight.shape
    y = np.zeros(((len(x) - dilation * (kernel - 1) - 1) // stride + 1, outputs))
    for output, k in np.ndindex(outputs, kernel):
        first = output // (outputs // groups) * inputs
        rows = x[k * dilation :: stride][: len(y), first : first + inputs]
        y[:, output] += rows @ weight[output, :, k]
    return y


def assert_adjoint(x, y, pullback):
    grad = np.random.default_rng(1).standard_normal(y.shape)
    assert pullback(grad).shape == x.shape
    assert np.vdot(pullback(grad), x) == pytest.approx(np.vdot(grad, y), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("kind", ["winograd", "im2col", "depthwise"])
@given(
    size=st.integers(2, 12),
    dilation=st.integers(1, 6),
    inputs=st.integers(1, 70),
    outputs=st.integers(1, 70),
    length=lengths,
    dtype=st.sampled_from(list(TOLERANCE)),
    threads=st.integers(1, 3),
)
def test_a_tuned_kernel_equals_the_plain_one(
    kind, size, dilation, inputs, outputs, length, dtype, threads
):
    rng = np.random.default_rng(length)
    if kind == "depthwise":
        taps = rng.standard_normal((inputs, size, 1, 1), dtype)
        tuned = DepthwiseKernel(taps[:, :, 0, 0].T, dilation)
    else:
        taps = rng.standard_normal((1, size, inputs, outputs), dtype)
        tuned = (WinogradKernel.of if kind == "winograd" else Im2colKernel)(taps[0], dilation)
    plain = DirectKernel(taps.astype(float), (1,), (dilation,))
    x = rng.standard_normal((2, length + tuned.reach, inputs), dtype)
    grad = rng.standard_normal((2, length, tuned.outputs), dtype)
    bias = rng.standard_normal(tuned.outputs, dtype)

    with using_threads(threads):
        y = correlate(tuned, x, 0, length, bias)
        back = correlate(tuned.adjoint(), grad, tuned.reach, x.shape[1])
    assert y.dtype == back.dtype == dtype
    assert distance(y, plain.apply(x.astype(float)) + bias) < TOLERANCE[dtype]
    assert distance(back, plain.adjoint(grad.astype(float), x.shape[1:2])) < TOLERANCE[dtype]


@given(
    size=st.integers(1, 11),
    stride=st.just(1) | small,
    dilation=small,
    padding=st.tuples(st.integers(0, 30), st.integers(0, 30)),
    groups=st.just(1) | small,
    width=st.sampled_from([1, 3, 24]),
    length=lengths,
)
def test_conv_follows_the_definition(size, stride, dilation, padding, groups, width, length):
    rng = np.random.default_rng(length)
    weight = rng.standard_normal((groups * width, width, size))
    x = rng.standard_normal((length + dilation * (size - 1), groups * width))
    conv = Conv(weight, stride=stride, dilation=dilation, padding=[padding], groups=groups)
    expected = by_definition(x, weight, stride, dilation, padding, groups)
    for y, pullback in (conv(x), optimized(conv)(x)):
        assert distance(y, expected) < 1e-12
        assert_adjoint(x, y, pullback)


@given(
    size=st.integers(1, 16),
    stride=st.integers(1, 8),
    trim=st.tuples(st.integers(0, 3), st.integers(0, 3)),
    extra=st.integers(0, 7),
    groups=st.just(1) | small,
    width=st.sampled_from([1, 3, 40]),
    length=st.integers(7, 400),
)
def test_conv_transpose_follows_the_definition(size, stride, trim, extra, groups, width, length):
    rng, extra = np.random.default_rng(length), extra % stride
    weight = rng.standard_normal((groups, width, width + 1, size))
    bias = rng.standard_normal(groups * (width + 1))
    x = rng.standard_normal((length, groups * width))
    full = np.zeros(((length - 1) * stride + size + extra, len(bias)))
    for k in range(size):
        stamp = np.einsum("tgi,gio->tgo", x.reshape(length, groups, width), weight[..., k])
        full[k::stride][:length] += stamp.reshape(length, -1)

    conv = ConvTranspose(
        np.concatenate(weight),
        bias,
        stride=stride,
        padding=[trim],
        output_padding=extra,
        groups=groups,
    )
    for y, pullback in (conv(x), optimized(conv)(x)):
        assert distance(y, full[trim[0] : len(full) - trim[1]] + bias) < 1e-12
        assert_adjoint(x, y - bias, pullback)


@given(strides=st.tuples(small, small), dilations=st.tuples(small, small), groups=small)
def test_two_dimensional_pullback_is_the_adjoint(strides, dilations, groups):
    rng = np.random.default_rng(0)
    weight, x = (
        rng.standard_normal((2 * groups, 3, 3, 2)),
        rng.standard_normal((2, 11, 9, 3 * groups)),
    )
    conv = Conv(weight, stride=strides, dilation=dilations, padding=[(1, 0), (2, 1)], groups=groups)
    assert_adjoint(x, *conv(x))


@given(length=st.integers(0, 8), start=st.integers(-12, 12), count=st.integers(0, 12))
def test_a_window_has_zeros_wherever_it_leaves_the_signal(length, start, count):
    x = np.arange(1.0, length + 1)[:, None]
    expected = np.pad(x, ((12, 24), (0, 0)))[12 + start :][:count]
    np.testing.assert_array_equal(padded_rows(x, start, start + count), expected)
