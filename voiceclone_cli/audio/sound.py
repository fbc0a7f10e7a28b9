"""Samples and their rate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soxr

from voiceclone_cli.base.types import Array


class Format(NamedTuple):
    rate: int
    length: int  # in samples
    rms: float


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Array  # float32, mono
    rate: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "samples", np.asarray(self.samples, np.float32))

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def format(self) -> Format:
        energy = np.einsum("i,i", self.samples, self.samples, dtype=np.float64)
        return Format(self.rate, len(self.samples), float(np.sqrt(energy / len(self.samples))))

    def at(self, rate: int) -> "Sound":
        if rate == self.rate:
            return self
        return Sound(soxr.resample(self.samples, self.rate, rate), rate)
