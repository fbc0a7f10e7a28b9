"""Normalisation."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.shapes import reshape
from voiceclone_cli.parallel.blocks import ONE_PASS_BLOCK, elementwise, over_blocks, sum_to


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


@dataclass(frozen=True)
class LayerNorm:
    """Over `axis` and all those after it."""

    gain: Array
    bias: Array
    epsilon: float
    axis: int = -1

    def __call__(self, x: Array) -> Vjp:
        flatten = partial(reshape, shape=(*x.shape[: self.axis], -1))
        normalize = partial(standardize, axis=-1, epsilon=self.epsilon)
        rescale = partial(affine, scale=self.gain, shift=self.bias)
        return sequential(x, (flatten, normalize, partial(reshape, shape=x.shape), rescale))


def unit_length(x: Array) -> Vjp:
    """Scale the last axis to length 1."""
    length = np.linalg.norm(x, axis=-1, keepdims=True)
    y = x / length
    return y, lambda grad: (grad - y * (grad * y).sum(-1, keepdims=True)) / length
