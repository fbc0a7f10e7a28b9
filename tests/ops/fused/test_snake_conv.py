import numpy as np
import pytest

from tests.support import distance
from voiceclone_cli.ops.conv.layers import Conv
from voiceclone_cli.ops.fused.snake_conv import SnakeConv, measured
from voiceclone_cli.parallel.threads import using_threads


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("length", [2, 77, 9001])
@pytest.mark.parametrize(("kernel", "dilation"), [(3, 1), (7, 3), (11, 5)])
def test_it_equals_the_three_plain_steps(kernel, dilation, length, threads, rng):
    x, weight = rng.normal(1, 2, (length, 32)), rng.normal(size=(32, 32, kernel))
    alpha, scale, shift = rng.uniform(0.2, 2, (3, 32))
    z = scale * (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0) + 1e-5) + shift
    conv = Conv(weight, dilation=dilation, padding=dilation * (kernel // 2))
    expected = x + conv(z + np.sin(alpha * z) ** 2 / alpha)[0]
    with using_threads(threads):
        y, _ = SnakeConv(weight, alpha, dilation)(measured(x), scale, shift, residual=x)
    assert distance(y.values, expected) < 1e-9
    assert distance(y.mean, expected.mean(axis=0)) < 1e-9
    assert distance(y.variance, expected.var(axis=0)) < 1e-9
    with using_threads(threads):
        SnakeConv(weight, alpha, dilation)(measured(x), scale, shift, total := x.copy(), out=total)
    assert np.array_equal(total, y.values)


@pytest.mark.parametrize(("length", "kernel", "dilation"), [(77, 3, 1), (9001, 11, 5)])
def test_its_pullback_is_the_slope(length, kernel, dilation, rng):
    conv = SnakeConv(rng.normal(size=(32, 32, kernel)), rng.uniform(0.2, 2, 32), dilation)
    point = [rng.normal(1, 2, (length, 32)), *rng.uniform(0.2, 2, (2, 32))]
    grad = rng.normal(size=(length, 32))

    def loss(index, change):
        x, *style = (value + change if i == index else value for i, value in enumerate(point))
        return np.vdot(grad, conv(measured(x), *style)[0].values)

    with using_threads(2):
        d_x, *by_span = conv(measured(point[0]), *point[1:])[1](grad, 3)
    for index, gradient in enumerate([d_x, *(spans.sum(axis=0) for spans in by_span)]):
        change = 1e-6 * rng.normal(size=gradient.shape)
        slope = (loss(index, change) - loss(index, -change)) / 2
        assert np.vdot(gradient, change) == pytest.approx(slope, rel=1e-5)
