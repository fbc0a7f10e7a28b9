"""Arrays big enough to be cut into blocks and shared among threads, in both memory orders."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.special import ndtr
from scipy.stats import norm

from tests.support import assert_pullback, distance
from voiceclone_cli.ops.activations import leaky_relu, snake
from voiceclone_cli.ops.arithmetic import multiply
from voiceclone_cli.ops.gelu import _tanh_is_slow, gelu, normal_cdf
from voiceclone_cli.ops.linear import FeedForward, Linear, product
from voiceclone_cli.ops.norms import LayerNorm, standardize
from voiceclone_cli.parallel.threads import using_threads

GAIN = np.linspace(0.5, 2, 96)[:, None]


def standardized(x, axis):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + 1e-3)


def gains(x, axis):
    return np.linspace(0.5, 2, x.shape[axis], dtype=x.dtype)


def tuned_snake(x):
    gain = gains(x, 1)[:, None]
    return snake(x, gain, 1 / gain)


def plain_snake(x):
    gain = gains(x, 1)[:, None]
    return x + np.sin(gain * x) ** 2 / gain


OPS = {
    "gelu": (gelu, lambda x: x * ndtr(x)),
    "leaky": (lambda x: leaky_relu(x, 0.1), lambda x: np.where(x < 0, 0.1 * x, x)),
    "steep": (lambda x: leaky_relu(x, 3.0), lambda x: np.where(x < 0, 3 * x, x)),
    "snake": (tuned_snake, plain_snake),
    "over time": (lambda x: standardize(x, 2, 1e-3), lambda x: standardized(x, 2)),
    "over channels": (lambda x: standardize(x, 1, 1e-3), lambda x: standardized(x, 1)),
    "layer norm": (
        lambda x: LayerNorm(gains(x, 2), -gains(x, 2), 1e-3)(x),
        lambda x: (standardized(x, 2) - 1) * gains(x, 2),
    ),
}


@pytest.fixture(params=["time-major", "channel-major"])
def x(request, rng):
    x = rng.standard_normal((1, 3001, 96)).swapaxes(1, 2)
    return x if request.param == "time-major" else x.copy()


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", OPS)
def test_blocks_change_neither_values_nor_memory_order(name, threads, x):
    op, formula = OPS[name]
    with using_threads(threads):
        y, pullback = op(x)
        assert distance(y, formula(x)) < 1e-14
        assert y.strides[1:] == x.strides[1:]
        assert_pullback(formula, x, pullback, step=1e-7)


def test_a_broadcast_factor_gets_the_sum_over_every_block(x):
    with using_threads(2):
        assert_pullback(lambda gain: gain * x, GAIN, multiply(GAIN, x)[1])


@pytest.mark.parametrize("name", OPS)
@settings(max_examples=20)
@given(
    shape=st.tuples(st.integers(1, 2), st.integers(4, 100), st.integers(4, 3000)),
    is_time_major=st.booleans(),
    tanh_is_slow=st.booleans(),
    threads=st.integers(1, 3),
)
@example(shape=(2, 99, 2999), is_time_major=True, tanh_is_slow=True, threads=2)
def test_float32_kernels_equal_their_formulas(name, shape, is_time_major, tanh_is_slow, threads):
    op, formula = OPS[name]
    x = np.random.default_rng(shape).standard_normal(shape, np.float32)
    x += np.copysign(1e-3, x)  # differences must not straddle a ReLU's kink
    x = x.mT.copy().mT if is_time_major else x
    with (
        using_threads(threads),
        patch("voiceclone_cli.ops.gelu._tanh_is_slow", lambda: tanh_is_slow),
    ):
        y, pullback = op(x)
        assert y.dtype == np.float32
        assert distance(y, formula(x.astype(float))) < 1e-5
        assert_pullback(formula, x.astype(float), lambda g: pullback(g.astype(x.dtype)), 1e-5)


@given(rows=st.integers(1, 900), columns=st.integers(1, 900), threads=st.integers(1, 4))
def test_a_shared_product_equals_a_whole_one(rows, columns, threads):
    rng = np.random.default_rng(rows)
    x, matrix = rng.standard_normal((rows, 200)), rng.standard_normal((200, columns))
    with using_threads(threads):
        assert distance(product(x, matrix), x @ matrix) < 1e-14


def test_feed_forward_equals_its_three_layers(rng):
    w1, w2 = rng.standard_normal((100, 701)) / 10, rng.standard_normal((701, 100))
    b1, b2, x = rng.standard_normal(701), rng.standard_normal(100), rng.standard_normal((200, 100))

    def formula(x):
        hidden = x @ w1 + b1
        return hidden * ndtr(hidden) @ w2 + b2

    with using_threads(3):
        y, pullback = FeedForward(Linear(w1, b1), Linear(w2, b2))(x)
        assert distance(y, formula(x)) < 1e-14
        assert_pullback(formula, x, pullback)


@pytest.mark.parametrize("tanh_is_slow", [False, True])
def test_the_fast_normal_cdf_is_exact_to_float32(monkeypatch, tanh_is_slow):
    monkeypatch.setattr("voiceclone_cli.ops.gelu._tanh_is_slow", lambda: tanh_is_slow)
    x = np.concatenate([np.linspace(-12, 12, 200_001), [-1e30, -1e4, 1e4, 1e30]], dtype=np.float32)
    exact, eps = x.astype(float), np.finfo(np.float32).eps
    with np.errstate(over="ignore"):
        assert np.abs(normal_cdf(x, -x * x / 2) - ndtr(exact)).max() < 2 * eps
    y, pullback = gelu(x)
    slope = pullback(np.ones_like(x))
    assert np.abs(slope - ndtr(exact) - exact * norm.pdf(exact)).max() < 2 * eps
    assert not y[x < -6].any()  # subnormals would slow the next product


def test_numpys_avx2_tanh_is_recognised_by_its_name():
    has = np._core._multiarray_umath.__cpu_features__
    # NumPy 2.4 groups the features into levels.
    assert _tanh_is_slow() == (
        has.get("X86_V3", has.get("AVX2", False)) and not has.get("X86_V4", has.get("AVX512_SKX"))
    )
