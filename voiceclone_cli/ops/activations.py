"""Activation functions."""

from collections.abc import Callable

import numpy as np

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.compose import grad_enabled, not_recorded
from voiceclone_cli.parallel.blocks import elementwise


def relu(x: Array) -> Vjp:
    positive = x > 0
    return np.maximum(x, 0), lambda grad: grad * positive


def leaky_relu(x: Array, slope: float) -> Vjp:
    if not grad_enabled.get():
        return elementwise(leak(slope), x), not_recorded
    positive, backward = x > 0, leak_gradient(slope)
    return elementwise(leak(slope), x), lambda grad: elementwise(backward, grad, positive)


def leak(slope: float) -> Callable[[Array, Array], None]:
    """The forward pass of `leaky_relu`."""
    # np.where stumbles over unpredictable signs; a maximum does not branch.
    pick = np.maximum if slope <= 1 else np.minimum

    def fill(x: Array, out: Array) -> None:
        np.multiply(x, slope, out=out)
        pick(x, out, out=out)

    return fill


def leak_gradient(slope: float) -> Callable[[Array, Array, Array], None]:
    """The backward pass of `leaky_relu`, given where its input was positive."""

    def fill(grad: Array, positive: Array, out: Array) -> None:
        out[...] = positive
        out *= 1 - slope
        out += slope
        out *= grad

    return fill


def prelu(x: Array, slopes: Array) -> Vjp:
    if slopes.size == 1:
        return leaky_relu(x, slopes.item())
    gain = np.where(x > 0, 1, slopes)
    return x * gain, lambda grad: grad * gain


def snake(x: Array, frequency: Array, depth: Array) -> Vjp:
    """x + depth sin^2(frequency x)."""

    def forward(x: Array, frequency: Array, depth: Array, out: Array) -> None:
        np.multiply(x, frequency, out=out)
        np.sin(out, out=out)
        out *= out
        out *= depth
        out += x

    def backward(grad: Array, x: Array, frequency: Array, depth: Array, out: Array) -> None:
        np.multiply(x, 2 * frequency, out=out)
        np.sin(out, out=out)
        out *= depth * frequency
        out += 1
        out *= grad

    return (
        elementwise(forward, x, frequency, depth),
        lambda grad: elementwise(backward, grad, x, frequency, depth),
    )


def tanh(x: Array) -> Vjp:
    y = np.tanh(x)
    return y, lambda grad: grad * (1 - y * y)


def sigmoid(x: Array) -> Vjp:
    with np.errstate(over="ignore"):
        y = 1 / (1 + np.exp(-x))
    return y, lambda grad: grad * y * (1 - y)


def softplus(x: Array) -> Vjp:
    return np.logaddexp(x, 0), lambda grad: grad * sigmoid(x)[0]


def softmax(x: Array, *, axis: int = -1) -> Vjp:
    y = np.exp(x - x.max(axis, keepdims=True))
    y /= y.sum(axis, keepdims=True)
    return y, lambda grad: y * (grad - (grad * y).sum(axis, keepdims=True))
