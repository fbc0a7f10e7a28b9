"""Kokoro's iSTFTNet generator in NumPy. It is nine tenths of the model's arithmetic.

Signals are time-major: [frames, channels]. Each pullback returns the gradient of its signal, and
adds those of its AdaIN layers to the style's `gradients`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceclone_cli.base.types import Array, Tensors, Vjp
from voiceclone_cli.formats.onnx_outline import Outline
from voiceclone_cli.ops.activations import leaky_relu
from voiceclone_cli.ops.compose import backward, grad_enabled, sequential
from voiceclone_cli.ops.conv.layers import Conv, ConvTranspose
from voiceclone_cli.ops.fused.snake_conv import Measured, SnakeConv, measured
from voiceclone_cli.ops.optimize import fast_layer
from voiceclone_cli.parallel.blocks import elementwise, sum_in_place
from voiceclone_cli.parallel.threads import spread

_NODES, _WEIGHTS = "/decoder/decoder/generator/", "decoder.decoder.generator."
_STAGES, _BLOCKS, _STEPS = 2, 3, 3
_BINS, _HOP = 11, 5  # of the inverse STFT


@dataclass(frozen=True)
class Style:
    timbre: Array
    biases: Mapping[str, Array]  # those of AdaIN's layers that an adapter replaces, by name
    spans: int = 1  # of time, that each get their own gradient
    gradients: Tensors = field(default_factory=dict)  # of all those biases: [spans, outputs]


class Generator:
    def __init__(self, model: Outline) -> None:
        self._stages = [_Stage(model, index) for index in range(_STAGES)]
        self._post = _conv(model, "conv_post")
        self._synthesis = model.array(f"{_WEIGHTS}stft.istft.stft.inverse_basis")[:, 0]
        self._window_sum = model.array(f"{_WEIGHTS}stft.istft.stft.window_sum")

    def __call__(self, x: Array, source: Array, style: Style) -> Vjp:
        """The decoder's features and the harmonic source's spectrum to a waveform."""
        stages = (partial(stage, source=source, style=style) for stage in self._stages)
        last = partial(leaky_relu, slope=0.01), self._post, _from_polar, self._inverse_stft
        return sequential(x, (*stages, *last))

    def _inverse_stft(self, spectra: Array) -> Vjp:
        size = len(self._window_sum)
        frames = (spectra @ self._synthesis).reshape(len(spectra), -1, _HOP)
        overlap = frames.shape[1]
        wave = np.zeros((len(frames) + overlap - 1, _HOP), frames.dtype)
        for shift in range(overlap):
            wave[shift : shift + len(frames)] += frames[:, shift]
        wave = wave.ravel()
        # The export divides only its first frame by the windows' sum.
        wave[size // 2 : size] /= self._window_sum[size // 2 :]

        def pullback(grad: Array) -> Array:
            d_wave = np.pad(overlap * grad, size // 2)
            d_wave[size // 2 : size] /= self._window_sum[size // 2 :]
            return sliding_window_view(d_wave, size)[::_HOP] @ self._synthesis.T

        return overlap * wave[size // 2 : -size // 2], pullback


def _from_polar(x: Array) -> Vjp:
    """Log magnitudes, then the phases before their sine, to real and imaginary parts."""
    magnitude, phase = np.exp(x[:, :_BINS]), np.sin(x[:, _BINS:])
    real, imaginary = magnitude * np.cos(phase), magnitude * np.sin(phase)

    def pullback(grad: Array) -> Array:
        d_real, d_imaginary = grad[:, :_BINS], grad[:, _BINS:]
        d_phase = (d_imaginary * real - d_real * imaginary) * np.cos(x[:, _BINS:])
        return np.hstack([d_real * real + d_imaginary * imaginary, d_phase])

    return np.hstack([real, imaginary]), pullback


class _Stage:
    """Upsample, add the source, and average three residual blocks of different kernels."""

    def __init__(self, model: Outline, index: int) -> None:
        weight, bias, attributes = _layer(model, f"ups.{index}/ConvTranspose")
        [stride], [padding, _] = attributes["strides"], attributes["pads"]
        self._up = fast_layer(ConvTranspose(weight, bias, stride=stride, padding=padding))
        self._source_conv = _conv(model, f"noise_convs.{index}")
        names = [
            f"noise_res.{index}",
            *(f"resblocks.{_BLOCKS * index + i}" for i in range(_BLOCKS)),
        ]
        self._source_block, *self._blocks = spread(lambda name: _Block(model, name), names)
        self._is_last = index == _STAGES - 1

    def __call__(self, x: Array, source: Array, style: Style) -> Vjp:
        x, pull_up = sequential(x, (partial(leaky_relu, slope=0.1), self._up))
        total, pull_source = self._source_block(measured(self._source_conv(source)[0]), style)
        if self._is_last:  # a centred STFT has one frame more, which is filled by reflection
            total[0] += x[1]
        total[-len(x) :] += x
        mixed, pull_blocks = measured(total), []
        del x  # as large as each block's output

        def through(block: _Block) -> Array:
            y, pull = block(mixed, style)
            pull_blocks.append(pull)
            return y

        def pullback(grad: Array) -> Array:
            share = grad / _BLOCKS
            d_total = sum_in_place(pull(share) for pull in pull_blocks)
            pull_source(d_total)  # for its AdaIN layers; the source itself is a constant
            if self._is_last:
                d_total[2] += d_total[0]
            return pull_up(d_total[self._is_last :])

        y = sum_in_place(map(through, self._blocks))
        return np.divide(y, _BLOCKS, y), pullback


class _Block:
    """Three residual steps, each of two convolutions. AdaIN and a snake come before each."""

    def __init__(self, model: Outline, name: str) -> None:
        self._steps = [[_Unit(model, name, half, i) for half in (1, 2)] for i in range(_STEPS)]
        # An instance norm removes any bias before it. So the biases count only in the block's sum.
        self._bias = sum(second.bias for _, second in self._steps)

    def __call__(self, x: Measured, style: Style) -> Vjp:
        pullbacks, spare_inner, spare_x = [], None, None
        for first, second in self._steps:
            inner, pull_first = first(x, style, out=spare_inner)
            x, pull_second = second(inner, style, residual=x.values, out=spare_x)
            if grad_enabled.get():
                pullbacks.append(backward(pull_first, pull_second))
            else:  # nothing will read these again, so the next step can write over them
                spare_inner, spare_x = inner.values, x.values
        x.values[...] += self._bias

        def pullback(grad: Array) -> Array:
            for pull in reversed(pullbacks):
                grad = elementwise(np.add, pull(grad), grad)
            return grad

        return x.values, pullback


class _Unit:
    def __init__(self, model: Outline, block: str, half: int, step: int) -> None:
        weight, self.bias, attributes = _layer(model, f"{block}/convs{half}.{step}/Conv")
        alpha = model.array(f"{_WEIGHTS}{block}.alpha{half}.{step}").ravel()
        self._conv = SnakeConv(weight, alpha, *attributes["dilations"])
        adain = f"{_WEIGHTS}{block}.adain{half}.{step}.fc"
        self._bias_name = f"{adain}.bias"
        self._style_weight, self._style_bias = map(
            model.array, (f"{adain}.weight", f"{adain}.bias")
        )

    def __call__(
        self, x: Measured, style: Style, residual: Array | None = None, out: Array | None = None
    ) -> tuple[Measured, Callable[[Array], Array]]:
        bias = style.biases.get(self._bias_name, self._style_bias)
        gamma, beta = np.split(self._style_weight @ style.timbre + bias, 2)
        y, pull = self._conv(x, 1 + gamma, beta, residual, out)

        def pullback(grad: Array) -> Array:
            d_x, *d_style = pull(grad, style.spans)
            style.gradients[self._bias_name] = np.hstack(d_style, dtype=bias.dtype)
            return d_x

        return y, pullback


def _conv(model: Outline, name: str) -> Conv:
    weight, bias, attributes = _layer(model, f"{name}/Conv")
    return fast_layer(
        Conv(weight, bias, stride=attributes["strides"], padding=attributes["pads"][0])
    )


def _layer(model: Outline, name: str) -> tuple[Array, Array, dict[str, list[int]]]:
    node = model.nodes[f"{_NODES}{name}_output_0"]
    weight, bias = map(model.array, node.input[1:])
    return weight, bias, {attribute.name: list(attribute.ints) for attribute in node.attribute}
