"""HiFi-GAN's generator (Kong et al., 2020), with NSF's source signal added on the way up.

Arrays are [time, channels]. A part's `reach` is its receptive field to either side, in samples.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from voiceclone_cli.base.types import Array, Op, PairVjp, Vjp
from voiceclone_cli.ops.activations import leaky_relu, tanh
from voiceclone_cli.ops.compose import no_grad, sequential
from voiceclone_cli.ops.conv.layers import Conv, ConvTranspose
from voiceclone_cli.parallel.blocks import sum_in_place

LRELU_SLOPE = 0.1
lrelu = partial(leaky_relu, slope=LRELU_SLOPE)


@dataclass(frozen=True)
class Generator:
    """mel [T, bins] and source [samples, 1] to a waveform [hop T]."""

    conv_pre: Conv
    stages: tuple["Stage", ...]
    conv_post: Conv

    def __call__(self, mel: Array, source: Array, noise: Array | float = 0) -> PairVjp:
        x, pull_pre = self.conv_pre(mel)  # [T, 512]
        x, pull_stages = x + noise, []  # only some models were trained with this noise
        for stage in self.stages:
            x, pull_stage = stage(x, source)  # [8 T, 256], [64 T, 128], ... [512 T, 16]
            pull_stages.append(pull_stage)
        wav, pull_post = self.post(x)  # [512 T, 1]

        def pullback(d_wav: Array) -> tuple[Array, Array]:
            grad, d_source = pull_post(d_wav[:, None]), np.zeros_like(source)
            for pull_stage in reversed(pull_stages):
                grad, d_added = pull_stage(grad)
                d_source += d_added
            return pull_pre(grad), d_source

        return wav[:, 0], pullback

    def post(self, x: Array) -> Vjp:
        """Upstream leaves this one slope at PyTorch's default."""
        return sequential(x, (partial(leaky_relu, slope=0.01), self.conv_post, tanh))

    @no_grad()
    def render(self, mel: Array, source: Array, noise: Array | float, samples: slice) -> Array:
        return self(mel, source, noise)[0][samples]

    @property
    def hop(self) -> int:
        return math.prod(stage.ups.stride for stage in self.stages)

    @property
    def reach(self) -> int:
        return self.conv_pre.padding[0][0] * self.hop + self.reach_from(0)

    def reach_from(self, stage: int) -> int:
        reach = 0
        for later in self.stages[stage:]:
            reach = reach * later.ups.stride + later.reach
        return reach + self.conv_post.padding[0][0]


@dataclass(frozen=True)
class Stage:
    """Upsample, add the source if this stage takes it, and refine."""

    ups: ConvTranspose
    source_conv: Conv | None
    mrf: "MRF"

    def __call__(self, x: Array, source: Array) -> PairVjp:
        x, pull_ups = sequential(x, (lrelu, self.ups))
        pull_source = None
        if self.source_conv:
            added, pull_source = self.source_conv(source)
            x = x + added
            del added  # as large as x
        x, pull_mrf = self.mrf(x)

        def pullback(grad: Array) -> tuple[Array, Array]:
            grad = pull_mrf(grad)
            return pull_ups(grad), pull_source(grad) if pull_source else np.zeros_like(source)

        return x, pullback

    @property
    def reach(self) -> int:
        return max(self.ups.skipped, 1) + max(block.reach for block in self.mrf.resblocks)


@dataclass(frozen=True)
class MRF:
    """Multi-receptive field fusion: the mean of residual blocks with different kernel sizes."""

    resblocks: tuple["ResBlock", ...]

    def __call__(self, x: Array) -> Vjp:
        pullbacks = []

        def through(resblock: Op) -> Array:
            y, pullback = resblock(x)
            pullbacks.append(pullback)
            return y

        y = self._mean(map(through, self.resblocks))
        return y, lambda grad: self._mean(pull(grad) for pull in pullbacks)

    def _mean(self, parts: Iterable[Array]) -> Array:
        total = sum_in_place(parts)
        return np.divide(total, len(self.resblocks), out=total)


@dataclass(frozen=True)
class ResBlock:
    """HiFi-GAN's type 1: residual steps, each a dilated convolution and an undilated one."""

    convs1: tuple[Conv, ...]
    convs2: tuple[Conv, ...]

    def __call__(self, x: Array) -> Vjp:
        pairs = zip(self.convs1, self.convs2, strict=True)
        return sequential(x, (partial(self.step, conv1, conv2) for conv1, conv2 in pairs))

    def step(self, conv1: Conv, conv2: Conv, x: Array) -> Vjp:
        y, pull_branch = sequential(x, (lrelu, conv1, lrelu, conv2))
        return x + y, lambda grad: grad + pull_branch(grad)

    @property
    def reach(self) -> int:
        return sum(conv.padding[0][0] for conv in self.convs1 + self.convs2)
