"""Normalisation."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.parallel.blocks import BLOCK, ONE_PASS_BLOCK, elementwise, over_blocks, sum_to
from voiceclone_cli.parallel.threads import spans, spread
from voiceclone_cli.types import Array, Vjp


def affine(x: Array, scale: Array, shift: Array) -> Vjp:
    """x scale + shift, for constants that broadcast to `x`."""

    def forward(x: Array, scale: Array, shift: Array, out: Array) -> None:
        np.multiply(x, scale, out=out)
        out += shift

    return elementwise(forward, x, scale, shift), lambda grad: elementwise(np.multiply, grad, scale)


def batch_norm_affine(
    gain: Array, bias: Array, mean: Array, variance: Array, epsilon: float
) -> tuple[Array, Array]:
    """The scale and shift that a batch norm with stored statistics amounts to."""
    scale = gain / np.sqrt(variance + epsilon)
    return scale, bias - mean * scale


def standardize(x: Array, axis: int, epsilon: float) -> Vjp:
    """Zero mean and unit variance along one axis: over time, this is an instance norm."""
    count = x.shape[axis]
    reduced = tuple(1 if i == axis % x.ndim else size for i, size in enumerate(x.shape))
    y = elementwise(np.subtract, x, sum_to(reduced, x) / count)
    scale = (sum_to(reduced, y, y) / count + epsilon) ** -0.5
    over_blocks(lambda y, scale: np.multiply(y, scale, out=y), y, scale, size=ONE_PASS_BLOCK)

    def backward(
        grad: Array, y: Array, mean: Array, along: Array, scale: Array, out: Array
    ) -> None:
        np.multiply(y, along, out=out)
        out += mean
        np.subtract(grad, out, out=out)
        out *= scale

    def pullback(grad: Array) -> Array:
        # A shift of x, or a stretch along y, leaves y as it is: take both out of the gradient.
        mean, along = sum_to(reduced, grad) / count, sum_to(reduced, grad, y) / count
        return elementwise(backward, grad, y, mean, along, scale)

    return y, pullback


def layer_norm(x: Array, gain: Array, bias: Array, epsilon: float) -> Vjp:
    """Over the last axis. Rows are independent, so each block of them is finished in cache."""
    shape, count = x.shape, x.shape[-1]
    rows, averager = x.reshape(-1, count), np.full((count, 1), 1 / count, x.dtype)
    standard, y = np.empty(rows.shape, x.dtype), np.empty(rows.shape, x.dtype)
    scale = np.empty((len(rows), 1), x.dtype)
    blocks = spans(len(rows), BLOCK // count)

    def forward(block: slice) -> None:
        centred = np.subtract(rows[block], rows[block] @ averager, out=standard[block])
        scale[block, 0] = (np.vecdot(centred, centred) / count + epsilon) ** -0.5
        centred *= scale[block]
        scaled = np.multiply(centred, gain, out=y[block])
        scaled += bias

    def pullback(grad: Array) -> Array:
        grad, result = grad.reshape(-1, count), np.empty_like(standard)

        def backward(block: slice) -> None:
            out = np.multiply(grad[block], gain, out=result[block])
            out -= standard[block] * (np.vecdot(out, standard[block])[:, None] / count)
            out -= out @ averager
            out *= scale[block]

        spread(backward, blocks)
        return result.reshape(shape)

    spread(forward, blocks)
    return y.reshape(shape), pullback


@dataclass(frozen=True)
class LayerNorm:
    """Over `axis` and all those after it."""

    gain: Array
    bias: Array
    epsilon: float
    axis: int = -1

    def __call__(self, x: Array) -> Vjp:
        if self.axis % x.ndim == x.ndim - 1:
            return layer_norm(x, self.gain, self.bias, self.epsilon)
        shape, rows = x.shape, x.reshape(*x.shape[: self.axis], -1)
        y, pullback = layer_norm(rows, self.gain.ravel(), self.bias.ravel(), self.epsilon)
        flattened = y.shape
        return y.reshape(shape), lambda grad: pullback(grad.reshape(flattened)).reshape(shape)


def unit_length(x: Array) -> Vjp:
    """Scale the last axis to length 1."""
    length = np.linalg.norm(x, axis=-1, keepdims=True)
    y = x / length
    return y, lambda grad: (grad - y * (grad * y).sum(-1, keepdims=True)) / length
