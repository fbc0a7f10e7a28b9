"""The first layers of wav2vec 2.0 (Baevski et al., 2020), with a pullback to the waveform.

Weights are named and laid out as in the checkpoints of the `transformers` library.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from voiceclone_cli.base.types import Array, Op, Tensors, Vjp
from voiceclone_cli.ops.activations import softmax
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.conv.layers import Conv
from voiceclone_cli.ops.gelu import gelu
from voiceclone_cli.ops.linear import FeedForward, Linear, matmul
from voiceclone_cli.ops.norms import LayerNorm, affine, standardize

_KERNELS, _STRIDES = (10, 3, 3, 3, 3, 2, 2), (5, 2, 2, 2, 2, 2, 2)
WINDOW = 400  # the samples that those convolutions make one frame of
_EPSILON, _WAVEFORM_EPSILON = 1e-5, 1e-7

_CONV = "feature_extractor.conv_layers.{}.conv.weight"
_INSTANCE_NORM = "feature_extractor.conv_layers.0.layer_norm"
_POSITIONS = "encoder.pos_conv_embed.conv"
_ATTENTION = ("attention.q_proj", "attention.k_proj", "attention.v_proj", "attention.out_proj")
_EXPAND, _CONTRACT = "feed_forward.intermediate_dense", "feed_forward.output_dense"


@dataclass(frozen=True)
class Architecture:
    """The defaults are wav2vec2-base's."""

    layers: int  # how many of the transformer's to run
    channels: int = 512  # of the convolutions
    width: int = 768  # of the transformer
    heads: int = 12
    position_kernel: int = 128
    position_groups: int = 16

    def weight_shapes(self) -> dict[str, tuple[int, ...]]:
        """Every weight that these layers need."""
        channels, width, kernel = self.channels, self.width, self.position_kernel
        shapes: dict[str, tuple[int, ...]] = {
            _CONV.format(index): (channels, channels if index else 1, size)
            for index, size in enumerate(_KERNELS)
        }
        shapes[f"{_POSITIONS}.weight_v"] = (width, width // self.position_groups, kernel)
        shapes[f"{_POSITIONS}.weight_g"] = (1, 1, kernel)
        shapes[f"{_POSITIONS}.bias"] = (width,)

        def add(name: str, outputs: int, *inputs: int) -> None:
            shapes[f"{name}.weight"], shapes[f"{name}.bias"] = (outputs, *inputs), (outputs,)

        add(_INSTANCE_NORM, channels)
        add("feature_projection.layer_norm", channels)
        add("feature_projection.projection", width, channels)
        add("encoder.layer_norm", width)
        for index in range(self.layers):
            layer = f"encoder.layers.{index}"
            for name in _ATTENTION:
                add(f"{layer}.{name}", width, width)
            add(f"{layer}.layer_norm", width)
            add(f"{layer}.{_EXPAND}", 4 * width, width)
            add(f"{layer}.{_CONTRACT}", width, 4 * width)
            add(f"{layer}.final_layer_norm", width)
        return shapes


@dataclass(frozen=True)
class SelfAttention:
    """[frames, width] -> [frames, width]. Every frame attends to all."""

    query: Linear
    key: Linear
    value: Linear
    output: Linear
    heads: int

    def __call__(self, x: Array) -> Vjp:
        q, pull_q = sequential(x, (self.query, self._split_heads))
        k, pull_k = sequential(x, (self.key, self._split_heads))
        v, pull_v = sequential(x, (self.value, self._split_heads))
        scale = q.shape[-1] ** -0.5
        scores, scores_to_q, scores_to_k = matmul(q, k.mT)
        weights, pull_softmax = softmax(scale * scores)
        mixed, mixed_to_weights, mixed_to_v = matmul(weights, v)
        y, pull_output = self.output(_join_heads(mixed))

        def pullback(grad: Array) -> Array:
            d_mixed, _ = self._split_heads(pull_output(grad))
            d_scores = scale * pull_softmax(mixed_to_weights(d_mixed))
            d_q, d_k, d_v = scores_to_q(d_scores), scores_to_k(d_scores).mT, mixed_to_v(d_mixed)
            return pull_q(d_q) + pull_k(d_k) + pull_v(d_v)

        return y, pullback

    def _split_heads(self, x: Array) -> Vjp:
        """[frames, width] -> [heads, frames, width / heads]."""
        return x.reshape(len(x), self.heads, -1).swapaxes(0, 1), _join_heads


def _join_heads(x: Array) -> Array:
    return x.swapaxes(0, 1).reshape(x.shape[1], -1)


def stages(architecture: Architecture, weights: Tensors) -> list[Op]:
    """The network, cut after the convolutions and after each transformer layer.

    The first stage takes [samples] at 16 kHz. Each gives [frames, channels], 50 frames a second.
    """
    ops = [_convolutions(weights)]
    ops += [
        _transformer_layer(weights, f"encoder.layers.{index}", architecture.heads)
        for index in range(architecture.layers)
    ]
    ops[1][:0] = _embedding(weights, architecture)
    return [partial(sequential, ops=stage) for stage in ops]


def _convolutions(weights: Tensors) -> list[Op]:
    first, *others = (
        Conv(weights[_CONV.format(index)], stride=stride) for index, stride in enumerate(_STRIDES)
    )
    gain, bias = weights[f"{_INSTANCE_NORM}.weight"], weights[f"{_INSTANCE_NORM}.bias"]
    return [
        lambda wav: (wav[:, None], np.ravel),
        partial(standardize, axis=0, epsilon=_WAVEFORM_EPSILON),
        first,
        partial(standardize, axis=0, epsilon=_EPSILON),
        partial(affine, scale=gain, shift=bias),
        gelu,
        *(op for conv in others for op in (conv, gelu)),
        _layer_norm(weights, "feature_projection.layer_norm"),
    ]


def _embedding(weights: Tensors, architecture: Architecture) -> list[Op]:
    """Widens the convolutions' output, and adds a wide convolution of it to stand for position."""
    direction, size = weights[f"{_POSITIONS}.weight_v"], architecture.position_kernel
    lengths = np.sqrt(np.square(direction).sum((0, 1), np.float64)).astype(direction.dtype)
    positions = Conv(
        direction * (weights[f"{_POSITIONS}.weight_g"] / lengths),
        weights[f"{_POSITIONS}.bias"],
        padding=[(size // 2, (size - 1) // 2)],
        groups=architecture.position_groups,
    )
    return [
        _linear(weights, "feature_projection.projection"),
        partial(_residual, branch=[positions, gelu]),
        _layer_norm(weights, "encoder.layer_norm"),
    ]


def _transformer_layer(weights: Tensors, layer: str, heads: int) -> list[Op]:
    query, key, value, output, expand, contract = (
        _linear(weights, f"{layer}.{name}") for name in (*_ATTENTION, _EXPAND, _CONTRACT)
    )
    return [
        partial(_residual, branch=[SelfAttention(query, key, value, output, heads)]),
        _layer_norm(weights, f"{layer}.layer_norm"),
        partial(_residual, branch=[FeedForward(expand, contract)]),
        _layer_norm(weights, f"{layer}.final_layer_norm"),
    ]


def _residual(x: Array, branch: Sequence[Op]) -> Vjp:
    y, pullback = sequential(x, branch)
    return x + y, lambda grad: grad + pullback(grad)


def _linear(weights: Tensors, name: str) -> Linear:
    return Linear(weights[f"{name}.weight"].T, weights[f"{name}.bias"])


def _layer_norm(weights: Tensors, name: str) -> LayerNorm:
    return LayerNorm(weights[f"{name}.weight"], weights[f"{name}.bias"], _EPSILON)
