"""Each layer's output and gradient in a whole vocoder, so that a port can be bisected.

The model's own code runs, with a tap after each layer. Layers are named as their weights are.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from voiceclone_cli.base.types import Array, Op, PairVjp, Tensors, Vjp
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.convnext import ConvNext
from voiceclone_cli.vocoders.nsf.generator import MRF, Generator, ResBlock, Stage
from voiceclone_cli.vocoders.nsf.model import NsfHifigan
from voiceclone_cli.vocoders.nsf.source import SineSource
from voiceclone_cli.vocoders.supertonic.model import SupertonicVocoder

Layers = dict[str, Tensors]  # each layer's "output" and "gradient", in the order that they ran


def trace_supertonic(plain: SupertonicVocoder, latent: Array, cotangent: Array) -> Layers:
    """`plain` must not be optimised, since a fused block has no layers to tap."""
    taps = _Taps()

    def tapped(name: str, block: ConvNext) -> Any:
        block = replace(
            block,
            dwconv=taps.around(block.dwconv, f"{name}.depthwise"),
            norm=taps.around(block.norm, f"{name}.norm"),
            pwconv1=taps.around(block.pwconv1, f"{name}.expand"),
            pwconv2=taps.around(block.pwconv2, f"{name}.contract", before=f"{name}.gelu"),
        )
        return taps.around(block, name)

    vocoder = replace(
        plain,
        denormalize=taps.around(plain.denormalize, "denorm", before="unpack"),
        embed=taps.around(plain.embed, "embed"),
        blocks=tuple(tapped(f"blocks.{i}", block) for i, block in enumerate(plain.blocks)),
        batch_norm=taps.around(plain.batch_norm, "batch_norm"),
        head=taps.around(plain.head, "head"),
        to_samples=taps.around(plain.to_samples, "to_samples", before="prelu"),
    )
    vocoder.vjp(latent)[1](cotangent)
    return taps.layers


def trace_nsf(vocoder: NsfHifigan, arguments: Mapping[str, Any], cotangent: Array) -> Layers:
    taps, whole = _Taps(), vocoder.generator
    source_conv = "source_conv" if isinstance(vocoder.source, SineSource) else "noise_convs.{}"

    def resblock(name: str, block: ResBlock, scale: float) -> Any:
        convs1, convs2 = (
            tuple(taps.around(c, f"{name}.{key}.{i}", scale=scale) for i, c in enumerate(convs))
            for key, convs in {"convs1": block.convs1, "convs2": block.convs2}.items()
        )
        return taps.around(ResBlock(convs1, convs2), name, scale=scale)

    def stage(index: int, stage: Stage) -> Stage:
        count = len(stage.mrf.resblocks)
        numbered = enumerate(stage.mrf.resblocks, start=index * count)
        # MRF's pullback divides by the count last, after the taps inside have seen the gradient.
        mrf = MRF(tuple(resblock(f"resblocks.{i}", block, 1 / count) for i, block in numbered))
        return Stage(
            taps.around(stage.ups, f"ups.{index}"),
            stage.source_conv and taps.around(stage.source_conv, source_conv.format(index)),
            taps.around(mrf, f"mrf.{index}"),
        )

    generator = Generator(
        taps.around(whole.conv_pre, "conv_pre"),
        tuple(stage(index, each) for index, each in enumerate(whole.stages)),
        taps.around(whole.conv_post, "conv_post"),
    )

    def from_source(mel: Array, source: Array, noise: Array | float) -> PairVjp:
        source, pull_source = taps.record("source", 1, source)
        wav, pull_generator = generator(mel, source, noise)

        def pullback(d_wav: Array) -> tuple[Array, Array]:
            d_mel, d_source = pull_generator(d_wav)
            return d_mel, pull_source(d_source)

        return wav, pullback

    tapped: Any = _Proxy(whole, from_source)
    replace(vocoder, generator=tapped).vjp(**arguments)[1](cotangent)
    return taps.layers


class _Taps:
    def __init__(self) -> None:
        self.layers: Layers = {}

    def around(self, layer: Op, name: str, before: str = "", scale: float = 1) -> Any:
        """`layer`, with its output recorded as `name`, and its input as `before`."""
        first = [partial(self.record, before, scale)] if before else []
        ops: list[Op] = [*first, layer, partial(self.record, name, scale)]
        return _Proxy(layer, partial(sequential, ops=ops))

    def record(self, name: str, scale: float, x: Array) -> Vjp:
        self.layers[name] = {"output": x.copy()}  # a later sum may be made in place

        def pullback(grad: Array) -> Array:
            self.layers[name]["gradient"] = scale * grad
            return grad

        return x, pullback


@dataclass(frozen=True)
class _Proxy:
    """Runs as `function`, and has the attributes of `layer`, which its model may read."""

    layer: Any
    function: Callable[..., Any]

    def __call__(self, *inputs: Any) -> Any:
        return self.function(*inputs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.layer, name)
