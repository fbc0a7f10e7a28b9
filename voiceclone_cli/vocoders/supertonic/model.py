"""Supertonic's vocoder: a causal ConvNeXt whose last layer writes 512 samples a frame."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.audio.io.mel_files import Segment, read_latent
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import omit
from voiceclone_cli.base.types import Array, Op, Vjp
from voiceclone_cli.formats.arrays import holds_arrays
from voiceclone_cli.ops.activations import leaky_relu
from voiceclone_cli.ops.compose import no_grad, sequential
from voiceclone_cli.ops.conv.layers import EdgeConv
from voiceclone_cli.ops.convnext import ConvNext
from voiceclone_cli.ops.linear import Linear
from voiceclone_cli.ops.norms import affine
from voiceclone_cli.ops.shapes import reshape
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.vocoders.checks import as_gradient_of, check_finite
from voiceclone_cli.vocoders.options import VocodeOptions
from voiceclone_cli.vocoders.streaming import stream


def unpack_latent(latent: Array, factor: int) -> Vjp:
    """[channels x factor, frames] -> [frames x factor, channels]: upsampling by permutation."""
    packed, frames = latent.shape
    unpacked = latent.reshape(-1, factor, frames).T.reshape(frames * factor, -1)
    return unpacked, lambda grad: grad.reshape(frames, factor, -1).T.reshape(packed, frames)


@dataclass(frozen=True)
class Denormalize:
    scale: float
    deviation: Array  # [channels]
    mean: Array

    def __call__(self, x: Array) -> Vjp:
        return affine(x, self.deviation / self.scale, self.mean)


@dataclass(frozen=True, eq=False)
class SupertonicVocoder:
    """A latent [144, L] to a waveform [3072 L]."""

    factor: int  # vocoder frames in a latent frame
    denormalize: Denormalize
    embed: EdgeConv
    blocks: tuple[ConvNext, ...]
    batch_norm: Op
    head: EdgeConv
    slope: float
    to_samples: Linear
    threads: int | None = None
    sample_rate: int = 44100
    refuses_nan: bool = False  # in enrollment a NaN is no fault of the input, and the loss tells

    @property
    def dtype(self) -> np.dtype[np.floating]:
        return self.to_samples.weight.dtype

    @property
    def latent_channels(self) -> int:
        return self.factor * len(self.denormalize.mean)

    @property
    def hop(self) -> int:
        """Samples for each latent frame."""
        return self.factor * self.to_samples.weight.shape[1]

    @property
    def context_frames(self) -> int:
        """How many earlier latent frames the output depends on. It depends on no later one."""
        reach = self.embed.left + sum(block.dwconv.left for block in self.blocks) + self.head.left
        return -(-reach // self.factor)

    @no_grad()
    def __call__(self, latent: ArrayLike) -> Array:
        return self.vjp(latent)[0]

    def vjp(self, latent: ArrayLike) -> tuple[Array, Callable[[ArrayLike], tuple[Array]]]:
        with using_threads(self.threads):
            wav, pull_layers = sequential(self._checked(latent), self._layers())

        def pullback(d_wav: ArrayLike) -> tuple[Array]:
            with using_threads(self.threads):
                return (pull_layers(as_gradient_of(wav, d_wav)),)

        return wav, pullback

    def read(self, options: VocodeOptions) -> list[Segment]:
        source = Path(options.source)
        if options.edits or not holds_arrays(source):
            raise InputError(
                "Supertonic's vocoder takes a latent, with no pitch and no edit.",
                omit("model", to="vocode a mel or a recording"),
            )
        seconds = self.hop / self.sample_rate
        latent = read_latent(source, self.latent_channels, seconds, options.time_axis)
        return [Segment(latent.T, None)]

    def render(self, segment: Segment, chunk_frames: int, seed: int) -> Iterator[Array]:
        latent, past = segment.features, (self.context_frames, 0)
        chunk = -(-chunk_frames // self.factor)  # it counts frames of 512 samples, as for a mel
        return stream(self, lambda at, own: self(latent[at].T)[own], len(latent), past, chunk)

    def _layers(self) -> list[Op]:
        return [
            partial(unpack_latent, factor=self.factor),  # [6 L, 24]
            self.denormalize,
            self.embed,  # [6 L, 512]
            *self.blocks,
            self.batch_norm,
            self.head,  # [6 L, 2048]
            partial(leaky_relu, slope=self.slope),
            self.to_samples,  # [6 L, 512]
            partial(reshape, shape=(-1,)),
        ]

    def _checked(self, latent: ArrayLike) -> Array:
        x = np.asarray(latent, self.dtype)
        if x.ndim != 2 or len(x) != self.latent_channels or not x.size:
            raise InputError(
                f"A latent must be [{self.latent_channels}, frames], not {list(x.shape)}."
            )
        if self.refuses_nan:
            check_finite(x, "latent")
        return x
