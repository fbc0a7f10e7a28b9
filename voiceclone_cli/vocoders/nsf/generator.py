"""HiFi-GAN's generator, with a source signal added on the way up. Arrays are [time, channels].

Calling a part gives its output and pullback. Its `forward` gives the output and keeps nothing.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from voiceclone_cli.ops.activations import leak, leaky_relu, tanh
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.conv.layers import Conv, ConvTranspose
from voiceclone_cli.ops.fused.lanes import Lanes
from voiceclone_cli.ops.fused.residual_step import ResidualStep
from voiceclone_cli.parallel.blocks import elementwise, sum_in_place
from voiceclone_cli.types import Array, Vjp

Weights = tuple[Array, Array]  # a layer's weight, in PyTorch's layout, and its bias
PairPullback = Callable[[Array], tuple[Array, Array]]

_SLOPE = 0.1
activate = partial(leaky_relu, slope=_SLOPE)
activate_last = partial(leaky_relu, slope=0.01)  # upstream leaves this one at PyTorch's default


def same_padding(kernel: int, dilation: int = 1) -> int:
    return dilation * (kernel - 1) // 2


def same_conv(weight: Array, bias: Array, dilation: int = 1) -> Conv:
    return Conv(weight, bias, dilation=dilation, padding=same_padding(weight.shape[2], dilation))


@dataclass(frozen=True)
class ResidualBlock:
    """Residual steps on [time, lanes, channels], each a dilated convolution and a plain one."""

    steps: tuple[ResidualStep, ...]

    @classmethod
    def of(
        cls, dilated: Sequence[Weights], plain: Sequence[Weights], dilations: Sequence[int]
    ) -> "ResidualBlock":
        layers = zip(dilated, plain, dilations, strict=True)
        return cls(
            tuple(ResidualStep(same_conv(*a, gap), same_conv(*b), _SLOPE) for a, b, gap in layers)
        )

    @property
    def reach(self) -> int:
        return sum(_reach(step.first) + _reach(step.second) for step in self.steps)

    def forward(self, x: Array) -> Array:
        for step in self.steps:
            x = step.forward(x)
        return x

    def __call__(self, x: Array) -> Vjp:
        return sequential(x, self.steps)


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
        x, _ = self.upsample(elementwise(leak(_SLOPE), x))
        if self.inject:
            x = x + self.inject(source)[0]
        lanes = Lanes.fitting(x, self.reach)
        x, _ = lanes.split(x)
        return lanes.join(self._mean(block.forward(x) for block in self.blocks))[0]

    def __call__(self, x: Array, source: Array) -> tuple[Array, PairPullback]:
        x, pull_upsample = sequential(x, (activate, self.upsample))
        pull_inject = None
        if self.inject:
            injected, pull_inject = self.inject(source)
            x = x + injected
        lanes = Lanes.fitting(x, self.reach)
        y, pull_blocks = sequential(x, (lanes.split, self._blocks, lanes.join))

        def pullback(grad: Array) -> tuple[Array, Array]:
            grad = pull_blocks(grad)
            return pull_upsample(grad), pull_inject(grad) if pull_inject else np.zeros_like(source)

        return y, pullback

    def _blocks(self, x: Array) -> Vjp:
        outputs, pullbacks = zip(*(block(x) for block in self.blocks), strict=True)
        return self._mean(outputs), lambda grad: self._mean(pull(grad) for pull in pullbacks)

    def _mean(self, one_for_each_block: Iterable[Array]) -> Array:
        total = sum_in_place(one_for_each_block)
        total /= len(self.blocks)
        return total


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
        return sequential(x, (activate_last, self.last, tanh))[0][start:stop, 0]

    def __call__(
        self, mel: Array, source: Array, dither: Array | float = 0
    ) -> tuple[Array, PairPullback]:
        x, pull_first = self.first(mel)
        x, pull_stages = x + dither, []
        for stage in self.stages:
            x, pull_stage = stage(x, source)
            pull_stages.append(pull_stage)
        wav, pull_last = sequential(x, (activate_last, self.last, tanh))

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


def _reach(conv: Conv) -> int:
    return conv.padding[0][0]
