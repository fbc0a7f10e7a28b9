"""HiFi-GAN's generator, with a source signal added on the way up. Arrays are [time, channels].

Calling a part gives its output and pullback. Its `forward` gives the output and keeps nothing.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from voiceclone_cli.ops.activations import leak, leaky_relu, tanh
from voiceclone_cli.ops.blocks import elementwise
from voiceclone_cli.ops.compose import chain
from voiceclone_cli.ops.conv import Conv, ConvTranspose
from voiceclone_cli.ops.lanes import in_lanes
from voiceclone_cli.ops.residual_step import residual_step
from voiceclone_cli.ops.types import Array, Unary

Weights = tuple[Array, Array]  # a layer's weight, in PyTorch's layout, and its bias
PairPullback = Callable[[Array], tuple[Array, Array]]

_SLOPE = 0.1
_LEAK = leak(_SLOPE)
activate = partial(leaky_relu, slope=_SLOPE)
activate_last = partial(leaky_relu, slope=0.01)  # upstream leaves this one at PyTorch's default


def same_padding(kernel: int, dilation: int = 1) -> int:
    return dilation * (kernel - 1) // 2


def same_conv(weight: Array, bias: Array, dilation: int = 1) -> Conv:
    return Conv(weight, bias, dilation=dilation, padding=same_padding(weight.shape[2], dilation))


@dataclass(frozen=True)
class ResidualBlock:
    """Residual steps, each a dilated convolution and then a plain one."""

    steps: tuple[tuple[Conv, Conv], ...]

    @classmethod
    def of(
        cls, dilated: Sequence[Weights], plain: Sequence[Weights], dilations: Sequence[int]
    ) -> "ResidualBlock":
        layers = zip(dilated, plain, dilations, strict=True)
        return cls(tuple((same_conv(*a, dilation), same_conv(*b)) for a, b, dilation in layers))

    @property
    def reach(self) -> int:
        return sum(_reach(conv) for step in self.steps for conv in step)

    def forward(self, x: Array) -> Array:
        """On [time, lanes, channels]."""
        for dilated, plain in self.steps:
            x = residual_step(x, _LEAK, dilated, plain)
        return x

    def __call__(self, x: Array) -> Unary:
        branches = []
        for dilated, plain in self.steps:
            branch, pull_branch = chain(x, (activate, dilated, activate, plain))
            x = x + branch
            branches.append(pull_branch)

        def pullback(grad: Array) -> Array:
            for pull in reversed(branches):
                grad = grad + pull(grad)
            return grad

        return x, pullback


@dataclass(frozen=True)
class Stage:
    """Upsample, add the source if this stage hears it, and average blocks of several kernels."""

    upsample: ConvTranspose
    inject: Conv | None
    blocks: tuple[ResidualBlock, ...]

    @classmethod
    def of(
        cls,
        upsample: Weights,
        rate: int,
        blocks: Sequence[ResidualBlock],
        inject: Weights | None = None,
        source_stride: int = 1,
    ) -> "Stage":
        """`source_stride` is how many of the source's samples go to one of this stage's."""
        trim = (upsample[0].shape[2] - rate) // 2
        return cls(
            ConvTranspose(*upsample, stride=rate, padding=trim),
            Conv(*inject, stride=source_stride, padding=source_stride // 2) if inject else None,
            tuple(blocks),
        )

    @property
    def reach(self) -> int:
        return max(self.upsample.skipped, 1) + max(block.reach for block in self.blocks)

    def forward(self, x: Array, source: Array) -> Array:
        x, _ = self.upsample(elementwise(_LEAK, x))
        if self.inject:
            x = x + self.inject(source)[0]
        return in_lanes(lambda x: _mean(block.forward(x) for block in self.blocks), x, self.reach)

    def __call__(self, x: Array, source: Array) -> tuple[Array, PairPullback]:
        x, pull_upsample = chain(x, (activate, self.upsample))
        pull_inject = None
        if self.inject:
            injected, pull_inject = self.inject(source)
            x = x + injected
        outputs, pull_blocks = zip(*(block(x) for block in self.blocks), strict=True)

        def pullback(grad: Array) -> tuple[Array, Array]:
            grad = _mean(pull(grad) for pull in pull_blocks)
            return pull_upsample(grad), pull_inject(grad) if pull_inject else np.zeros_like(source)

        return _mean(outputs), pullback


@dataclass(frozen=True)
class Generator:
    """mel [T, bins] and source [samples, 1] to a waveform [hop T].

    `dither` [T, channels] is the noise that some models add after the first convolution.
    """

    first: Conv
    stages: tuple[Stage, ...]
    last: Conv

    @property
    def hop(self) -> int:
        return math.prod(stage.upsample.stride for stage in self.stages)

    @property
    def channels(self) -> int:
        return self.first.plain.taps.shape[-1]

    @property
    def dtype(self) -> np.dtype[np.floating]:
        return self.first.plain.taps.dtype

    @property
    def reach(self) -> int:
        """How many samples beyond its own a frame of the mel changes, on each side."""
        return _reach(self.first) * self.hop + self._reach_from(0)

    def forward(self, mel: Array, source: Array, dither: Array | float, wanted: slice) -> Array:
        """The `wanted` samples. Later stages reach less far, so each drops some more frames."""
        x, hop, frames = self.first(mel)[0] + dither, self.hop, len(mel)
        start, stop, _ = wanted.indices(frames * hop)
        for index, stage in enumerate(self.stages):
            reach = self._reach_from(index)
            first, end = max((start - reach) // hop, 0), min(-(-(stop + reach) // hop), frames)
            x, source = (a[len(a) * first // frames : len(a) * end // frames] for a in (x, source))
            frames, start, stop = end - first, start - first * hop, stop - first * hop
            x = stage.forward(x, source)
        return chain(x, (activate_last, self.last, tanh))[0][start:stop, 0]

    def __call__(
        self, mel: Array, source: Array, dither: Array | float = 0
    ) -> tuple[Array, PairPullback]:
        x, pull_first = self.first(mel)
        x, pull_stages = x + dither, []
        for stage in self.stages:
            x, pull_stage = stage(x, source)
            pull_stages.append(pull_stage)
        wav, pull_last = chain(x, (activate_last, self.last, tanh))

        def pullback(d_wav: Array) -> tuple[Array, Array]:
            grad, d_source = pull_last(d_wav[:, None]), np.zeros_like(source)
            for pull in reversed(pull_stages):
                grad, d_injected = pull(grad)
                d_source += d_injected
            return pull_first(grad), d_source

        return wav[:, 0], pullback

    def _reach_from(self, index: int) -> int:
        """In samples, of that stage's input."""
        samples = 0
        for stage in self.stages[index:]:
            samples = samples * stage.upsample.stride + stage.reach
        return samples + _reach(self.last)


def _mean(parts: Iterable[Array]) -> Array:
    """Summed into the first part, which must be the caller's own."""
    remaining = iter(parts)
    total, count = next(remaining), 1
    for part in remaining:
        total += part
        count += 1
    total /= count
    return total


def _reach(conv: Conv) -> int:
    return conv.padding[0][0]
