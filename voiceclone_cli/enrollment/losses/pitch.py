"""The error in pitch, heard in the waveform: for a model that has no pitch curve to set."""

import numpy as np

from voiceclone_cli.audio.features.periodicity import log_pitch
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.speaker.embedding import Encoder


class PitchLoss(Encoder):
    name = "pitch"

    def __init__(self, near: float) -> None:
        self.near = near

    def embed_with_pullback(self, speech: Array, rng: np.random.Generator | None = None) -> Vjp:
        value, pullback = log_pitch(speech, self.near)
        return value[None], lambda grad: pullback(grad[0])
