"""The ConvNeXt block (Liu et al., 2022) as in Vocos, on [..., time, channels]."""

from dataclasses import dataclass

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.conv.layers import EdgeConv
from voiceclone_cli.ops.gelu import gelu
from voiceclone_cli.ops.linear import Linear
from voiceclone_cli.ops.norms import LayerNorm


@dataclass(frozen=True)
class ConvNext:
    dwconv: EdgeConv  # depthwise: mixes time
    norm: LayerNorm
    pwconv1: Linear  # pointwise: mixes channels, and widens them
    pwconv2: Linear
    gamma: Array  # the layer scale, [channels]

    def __call__(self, x: Array) -> Vjp:
        y, pull_branch = sequential(x, (self.dwconv, self.norm, self.pwconv1, gelu, self.pwconv2))
        return x + self.gamma * y, lambda grad: grad + pull_branch(self.gamma * grad)
