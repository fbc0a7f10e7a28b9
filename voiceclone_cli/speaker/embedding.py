"""The interface of speaker encoders, and the preparation of their input."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import drop_silence, set_level
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.compose import sequential

SHORTEST_SAMPLES = RATE // 2


class Encoder(ABC):
    """Maps speech, as `comparable` prepares it, to an embedding of the speaker.

    Unless a subclass says otherwise, embeddings are compared by their squared distance.
    """

    name: str

    @abstractmethod
    def embed_with_pullback(self, speech: Array, rng: np.random.Generator | None = None) -> Vjp:
        """The embedding and its pullback. With `rng`, an encoder may add noise to its features."""

    def embed(self, speech: Array, rng: np.random.Generator | None = None) -> Array:
        return self.embed_with_pullback(speech, rng)[0]

    def distance(self, embedding: Array, target: Array) -> tuple[float, Array]:
        """The loss, about 1 for a stranger, and its gradient with respect to `embedding`."""
        gap = embedding - target
        return float(gap @ gap), 2 * gap

    def similarity(self, embedding: Array, target: Array) -> float:
        """1 for equal embeddings, and lower for less alike."""
        return math.exp(-self.distance(embedding, target)[0])


class SpeakerEncoder(Encoder):
    """An encoder whose similarity can be shown to users as a score."""

    meaning: str  # what its similarity is, for people
    same_speaker: float  # two recordings of one person rarely score below this
    files: Sequence[Path] = ()
    digest: str  # changes whenever its embeddings would

    def in_float64(self) -> Encoder:
        return self

    def set_optimize(self, optimize: bool) -> None:
        """Choose whether the gradient uses the network's fused and tuned kernels."""

    def errors_against_runtime(self, speech: Array) -> dict[str, float]:
        return {}


def comparable(x: Array) -> Vjp:
    """16 kHz audio without its silence, at a fixed level."""
    return sequential(x, (partial(drop_silence, rate=RATE), set_level))


def speech_of(sound: Sound) -> Array:
    """`comparable` without the pullback. Speech too short for an encoder is repeated."""
    speech, _ = comparable(sound.at(RATE).samples)
    return np.resize(speech, max(len(speech), SHORTEST_SAMPLES))
