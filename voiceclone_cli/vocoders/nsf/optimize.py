"""The generator's optimising step: Winograd kernels, fused residual steps, lanes, less context."""

from dataclasses import dataclass, replace

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.compose import no_grad, sequential
from voiceclone_cli.ops.conv.fast import FastConv
from voiceclone_cli.ops.conv.layers import Conv
from voiceclone_cli.ops.fused.lanes import Lanes
from voiceclone_cli.ops.fused.residual_step import residual_step
from voiceclone_cli.ops.optimize import optimized
from voiceclone_cli.vocoders.nsf.generator import LRELU_SLOPE, MRF, Generator, ResBlock


def optimized_generator(plain: Generator) -> Generator:
    fast: Generator = optimized(plain)
    stages = (replace(stage, mrf=LaneMRF.of(stage.mrf, stage.reach)) for stage in fast.stages)
    return TrimmingGenerator(fast.conv_pre, tuple(stages), fast.conv_post)


class TrimmingGenerator(Generator):
    @no_grad()
    def render(self, mel: Array, source: Array, noise: Array | float, samples: slice) -> Array:
        """Later stages reach less far, so each drops some more of the context frames."""
        x, hop, frames = self.conv_pre(mel)[0] + noise, self.hop, len(mel)
        start, stop, _ = samples.indices(frames * hop)
        for index, stage in enumerate(self.stages):
            reach = self.reach_from(index)
            first, end = max((start - reach) // hop, 0), min(-(-(stop + reach) // hop), frames)
            x, source = (a[len(a) * first // frames : len(a) * end // frames] for a in (x, source))
            frames, start, stop = end - first, start - first * hop, stop - first * hop
            x = stage(x, source)[0]
        return self.post(x)[0][start:stop, 0]


@dataclass(frozen=True)
class LaneMRF(MRF):
    overlap: int  # of the lanes; at least the blocks' reach

    @classmethod
    def of(cls, mrf: MRF, overlap: int) -> "LaneMRF":
        return cls(tuple(FusedResBlock(b.convs1, b.convs2) for b in mrf.resblocks), overlap)

    def __call__(self, x: Array) -> Vjp:
        lanes = Lanes.fitting(x, self.overlap)
        return sequential(x, (lanes.split, super().__call__, lanes.join))


class FusedResBlock(ResBlock):
    def step(self, conv1: Conv, conv2: Conv, x: Array) -> Vjp:
        assert isinstance(conv1, FastConv) and isinstance(conv2, FastConv)
        return residual_step(x, conv1, conv2, LRELU_SLOPE)
