"""NSF-HiFiGAN and PC-NSF-HiFiGAN: a mel for the timbre, an f0 for the pitch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.audio.features.mel import MelFormat
from voiceclone_cli.errors import InputError
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.types import Array, Vjp
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.nsf.generator import Generator
from voiceclone_cli.vocoders.nsf.source import HarmonicSource, SineSource
from voiceclone_cli.vocoders.oscillator import EVERY_FRAME, frame_noise
from voiceclone_cli.vocoders.streaming import LONGEST_PASS, Renderer


class _SourceNoise(NamedTuple):
    """What is random in a run: drawn from the seed, unless given."""

    seed: int
    phases: ArrayLike | None = None
    noise: ArrayLike | None = None


@dataclass(eq=False)
class NsfHifigan(MelVocoder):
    """mel [T, 128] and f0 [T], used as given, to a waveform [512 T].

    The older source is random. It draws from `seed`, or takes its start `phases` [9], in cycles,
    and its unit `noise` [512 T, 9].
    """

    source: SineSource | HarmonicSource
    generator: Generator
    mel_format: MelFormat
    follows_f0: bool = True
    noise_sigma: float = 0
    threads: int | None = None

    def __post_init__(self) -> None:
        self.context_frames = -(-self.generator.reach // self.hop)
        self.max_f0 = self.source.max_f0
        self.wants_filled_f0 = True

    def __call__(
        self,
        mel: ArrayLike,
        f0: ArrayLike,
        *,
        seed: int = 0,
        phases: ArrayLike | None = None,
        noise: ArrayLike | None = None,
    ) -> Array:
        mel, f0 = self._checked(mel, f0)
        render = partial(self._render, mel, f0, _SourceNoise(seed, phases, noise))
        return np.concatenate(list(self._stream(render, len(mel), LONGEST_PASS)))

    def vjp(
        self,
        mel: ArrayLike,
        f0: ArrayLike,
        *,
        seed: int = 0,
        phases: ArrayLike | None = None,
        noise: ArrayLike | None = None,
        frames: slice = EVERY_FRAME,
    ) -> tuple[Array, Callable[[ArrayLike], tuple[Array, Array]]]:
        """The waveform, and a function from its gradient to those of the mel and the f0.

        With `frames`, only those are computed, and the mel's gradient is theirs alone.
        """
        mel, f0 = self._checked(mel, f0)
        frames, dtype = slice(*frames.indices(len(mel))[:2]), self.generator.dtype
        with using_threads(self.threads):
            source, pull_source = self._excite(f0, _SourceNoise(seed, phases, noise), frames)
            wav, pull_generator = self.generator(
                mel[frames].astype(dtype), source.astype(dtype), self._dither(seed, frames)
            )

        def pullback(d_wav: ArrayLike) -> tuple[Array, Array]:
            with using_threads(self.threads):
                d_mel, d_source = pull_generator(np.asarray(d_wav, dtype))
                return d_mel, pull_source(d_source).astype(dtype)

        return wav, pullback

    def _renderer(self, mel: Array, f0: Array, seed: int) -> Renderer:
        return partial(self._render, mel, f0, _SourceNoise(seed))

    def _render(
        self, mel: Array, f0: Array, chance: _SourceNoise, frames: slice, own: slice
    ) -> Array:
        dtype = self.generator.dtype
        source = self._excite(f0, chance, frames)[0].astype(dtype)
        dither = self._dither(chance.seed, frames)
        return self.generator.forward(mel[frames].astype(dtype), source, dither, own)

    def _excite(self, f0: Array, chance: _SourceNoise, frames: slice) -> Vjp:
        if isinstance(self.source, SineSource):
            return self.source(f0, frames)
        seed, phases, noise = chance
        harmonics = self.source.harmonics
        if phases is None:
            phases = np.append(0, np.random.default_rng(seed).random(harmonics - 1))
        if noise is None:
            noise = frame_noise(seed, frames, (self.hop, harmonics))
        elif np.shape(noise) == (len(f0) * self.hop, harmonics):
            noise = np.reshape(noise, (len(f0), -1))[frames]
        else:
            raise InputError(f"The noise must be [{self.hop} T, {harmonics}].")
        return self.source(f0, np.asarray(phases), noise.reshape(-1, harmonics), frames)

    def _dither(self, seed: int, frames: slice) -> Array | float:
        if not self.noise_sigma:
            return 0
        return self.noise_sigma * frame_noise(seed, frames, (self.generator.channels,))
