"""NSF-HiFiGAN and PC-NSF-HiFiGAN: a mel for the timbre, an f0 for the pitch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.audio.features.mel import MelFormat
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.types import Array, PairVjp, Vjp
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.vocoders.checks import as_gradient_of, check_finite
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.nsf.generator import Generator
from voiceclone_cli.vocoders.nsf.source import HarmonicSource, SineSource
from voiceclone_cli.vocoders.oscillator import EVERY_FRAME, frame_noise
from voiceclone_cli.vocoders.streaming import Renderer

Given = ArrayLike | None  # in place of what the seed would draw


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
        self.max_f0, self.wants_filled_f0 = self.source.max_f0, True
        self.dtype = self.generator.conv_pre.direct.taps.dtype

    def __call__(
        self,
        mel: ArrayLike,
        f0: ArrayLike,
        *,
        seed: int = 0,
        phases: Given = None,
        noise: Given = None,
        frames: slice = EVERY_FRAME,
    ) -> Array:
        """With `frames`, only their samples are made, and they equal those of the whole."""
        mel, f0 = self._checked(mel, f0, frames)
        return self.region(self._renderer(mel, f0, seed, phases, noise), len(mel), frames)

    def vjp(
        self,
        mel: ArrayLike,
        f0: ArrayLike,
        *,
        seed: int = 0,
        phases: Given = None,
        noise: Given = None,
        frames: slice = EVERY_FRAME,
    ) -> PairVjp:
        """The waveform, and a function from its gradient to those of the mel and the f0.

        With `frames`, only those are computed, and the mel's gradient is theirs alone.
        """
        mel, f0 = self._checked(mel, f0)
        frames = slice(*frames.indices(len(mel))[:2])
        with using_threads(self.threads):
            source, pull_source = self._excite(f0, frames, seed, phases, noise)
            wav, pull_generator = self.generator(*self._inputs(mel, source, frames, seed))

        def pullback(d_wav: ArrayLike) -> tuple[Array, Array]:
            with using_threads(self.threads):
                d_mel, d_source = pull_generator(as_gradient_of(wav, d_wav))
                return d_mel, pull_source(d_source).astype(self.dtype)

        return wav.copy(), pullback  # tanh's pullback reads its output, which a caller may edit

    def _renderer(
        self, mel: Array, f0: Array, seed: int, phases: Given = None, noise: Given = None
    ) -> Renderer:
        def render(frames: slice, own: slice) -> Array:
            source = self._excite(f0, frames, seed, phases, noise)[0]
            return self.generator.render(*self._inputs(mel, source, frames, seed), own)

        return render

    def _inputs(
        self, mel: Array, source: Array, frames: slice, seed: int
    ) -> tuple[Array, Array, Array | float]:
        """The generator's mel, source and noise for those frames."""
        width, sigma = self.generator.conv_pre.direct.taps.shape[-1:], self.noise_sigma
        noise = sigma * frame_noise(seed, frames, width) if sigma else 0
        return mel[frames].astype(self.dtype), source.astype(self.dtype), noise

    def _excite(self, f0: Array, frames: slice, seed: int, phases: Given, noise: Given) -> Vjp:
        if isinstance(self.source, SineSource):
            return self.source(f0, frames)
        harmonics = self.source.harmonics
        if phases is None:
            phases = np.append(0, np.random.default_rng(seed).random(harmonics - 1))
        elif np.shape(phases) not in ((), (harmonics,)):
            raise InputError(f"The phases must be [{harmonics}], not {list(np.shape(phases))}.")
        if noise is None:
            noise = frame_noise(seed, frames, (self.hop, harmonics))
        elif np.shape(noise) == (len(f0) * self.hop, harmonics):
            noise = np.reshape(noise, (len(f0), -1))[frames]
        else:
            raise InputError(
                f"The noise must be [{self.hop} T, {harmonics}], here"
                f" {[len(f0) * self.hop, harmonics]}, not {list(np.shape(noise))}."
            )
        check_finite(phases, "array of phases")
        check_finite(noise, "noise")
        return self.source(f0, np.asarray(phases), noise.reshape(-1, harmonics), frames)
