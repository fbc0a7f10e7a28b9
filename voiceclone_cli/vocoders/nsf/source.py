"""The excitation that tells an NSF generator its pitch: [samples, 1], in float64."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.activations import tanh
from voiceclone_cli.ops.compose import sequential
from voiceclone_cli.ops.elementary import sin
from voiceclone_cli.ops.linear import Linear
from voiceclone_cli.vocoders.oscillator import EVERY_FRAME, running_phase

AMPLITUDE = 0.1
VOICED_NOISE, UNVOICED_NOISE = 0.003, AMPLITUDE / 3


@dataclass(frozen=True)
class SineSource:
    """PC-NSF-HiFiGAN's: one gliding sine, with no noise and no notion of voicing."""

    hop: int  # 64 samples a frame
    rate: float  # 5512.5 Hz

    @property
    def max_f0(self) -> float:
        return self.rate / 2

    def __call__(self, f0: Array, frames: slice = EVERY_FRAME) -> Vjp:
        """The pullback gives the gradient for all of `f0`, since earlier frames set the phase."""
        phase = partial(running_phase, hop=self.hop, rate=self.rate, frames=frames, glide=True)
        return sequential(f0, (phase, partial(_angles, multiples=np.ones(1)), sin))


@dataclass(frozen=True)
class HarmonicSource:
    """The older NSF-HiFiGAN's: nine harmonics and noise at the full rate, mixed to one signal."""

    hop: int
    rate: float
    mixer: Linear  # [harmonics, 1]

    @property
    def harmonics(self) -> int:
        return len(self.mixer.weight)

    @property
    def max_f0(self) -> float:
        return self.rate / 2 / self.harmonics

    def __call__(self, f0: Array, phases: Array, noise: Array, frames: slice = EVERY_FRAME) -> Vjp:
        """`phases` [harmonics] is in cycles; `noise` [samples, harmonics] has unit variance."""
        voiced = np.repeat(f0[frames] > 0, self.hop)[:, None]

        def gate(sines: Array) -> Vjp:
            hiss = np.where(voiced, VOICED_NOISE, UNVOICED_NOISE) * noise
            return AMPLITUDE * voiced * sines + hiss, lambda grad: AMPLITUDE * voiced * grad

        phase = partial(running_phase, hop=self.hop, rate=self.rate, frames=frames, glide=False)
        angles = partial(_angles, multiples=np.arange(1.0, self.harmonics + 1), phases=phases)
        return sequential(f0, (phase, angles, sin, gate, self.mixer, tanh))


def _angles(cycles: Array, multiples: Array, phases: Array | float = 0) -> Vjp:
    """[samples] cycles of the fundamental to [samples, harmonics] radians."""
    radians = 2 * np.pi * (cycles[:, None] * multiples + phases)
    return radians, lambda grad: 2 * np.pi * (grad @ multiples)
