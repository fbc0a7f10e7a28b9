"""Convolutions, at sizes that make `FastConv` choose each of its kernels."""

from typing import Any

from voiceclone_cli.checks.gradcheck.case import Case, Cases, Draw, layer
from voiceclone_cli.ops.conv.fast import FastConv
from voiceclone_cli.ops.conv.layers import Conv, ConvTranspose


def conv1d_cases(draw: Draw) -> Cases:
    """Convolution over time: padded, dilated, strided, grouped."""
    yield _conv(draw, "same", (9, 4), (5, 4, 3), padding=1)
    yield _conv(draw, "dilated", (2, 11, 4), (5, 4, 3), dilation=3, padding=[(4, 1)])
    yield _conv(draw, "strided", (14, 2), (3, 2, 5), stride=4, padding=2)
    yield _conv(draw, "grouped", (9, 4), (6, 2, 3), groups=2)
    yield _conv(draw, "depthwise", (9, 4), (4, 1, 5), groups=4, dilation=2, padding=[(5, 3)])
    yield _conv(draw, "pointwise", (9, 4), (5, 4, 1))


def conv1d_narrow_cases(draw: Draw) -> Cases:
    """The im2col kernel, for long signals of few channels."""
    yield _conv(draw, "kernel-3", (300, 3), (2, 3, 3), dilation=3, padding=[(4, 2)])
    yield _conv(draw, "kernel-7", (800, 8), (1, 8, 7), padding=3)


def conv1d_tiled_cases(draw: Draw) -> Cases:
    """The Winograd kernels, for long, wide signals."""
    yield _conv(draw, "polynomial", (300, 50), (52, 50, 3), dilation=3, padding=[(4, 2)])
    yield _conv(draw, "fourier", (800, 18), (17, 18, 7), dilation=5, padding=15)
    yield _conv(draw, "two-blocks", (2, 15000, 11), (12, 11, 11), padding=5)


def conv2d_cases(draw: Draw) -> Cases:
    """Convolution over two axes, as in speaker encoders."""
    yield _conv(draw, "strided", (7, 5, 2), (4, 2, 3, 2), stride=(2, 1), padding=[(1, 1), (0, 2)])


def conv_transpose_cases(draw: Draw) -> Cases:
    """Transposed convolution, which upsamples in HiFi-GAN."""

    def case(label: str, outputs: int, kernel: int, groups: int = 1, **settings: Any) -> Case:
        weights = {"weight": draw.kernel(4, outputs // groups, kernel), "bias": draw(outputs)}
        return layer(label, ConvTranspose, draw(6, 4), **weights, groups=groups, **settings)

    yield case("hifigan", 3, 16, stride=8, padding=4)
    yield case("uneven", 3, 7, stride=3, padding=[(1, 3)], output_padding=2)
    yield case("depthwise", 4, 3, groups=4, stride=2, padding=1, output_padding=1)


def _conv(
    draw: Draw, label: str, x: tuple[int, ...], weight: tuple[int, ...], **settings: Any
) -> Case:
    weights = {"weight": draw.kernel(*weight), "bias": draw(weight[0])}
    return layer(label, lambda **given: FastConv(Conv(**given)), draw(*x), **weights, **settings)
