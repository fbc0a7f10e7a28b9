"""The error in pitch, heard in the waveform: for a model that has no pitch curve to set."""

import math

import numpy as np

from voiceclone_cli.audio.periodicity import log_pitch
from voiceclone_cli.ops.types import Array, Unary


class PitchLoss:
    name = "pitch"

    def __init__(self, near: float) -> None:
        self.near = near

    def embed(self, speech: Array, rng: np.random.Generator | None = None) -> Array:
        return self.embed_with_pullback(speech)[0]

    def embed_with_pullback(self, speech: Array, rng: np.random.Generator | None = None) -> Unary:
        value, pullback = log_pitch(speech, self.near)
        return value[None], lambda grad: pullback(grad[0])

    def distance(self, embedding: Array, target: Array) -> tuple[float, Array]:
        gap = embedding - target
        return float(gap @ gap), 2 * gap

    def similarity(self, embedding: Array, target: Array) -> float:
        return math.exp(-self.distance(embedding, target)[0])
