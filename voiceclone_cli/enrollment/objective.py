"""The loss of a waveform, and its gradient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.fbank import RATE
from voiceclone_cli.audio.resample import resample
from voiceclone_cli.audio.speech import LEVEL, RoomNoise, drop_silence, set_level
from voiceclone_cli.enrollment.guards import loudness_guard
from voiceclone_cli.enrollment.speaker_loss import SpeakerLoss
from voiceclone_cli.ops.types import Array


@dataclass(frozen=True, eq=False)
class Term:
    loss: SpeakerLoss
    target: Array
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Objective:
    terms: Sequence[Term]  # the first is the one whose similarity people see
    guard_weight: float
    # With the recording's background added for it, the voice has no reason to imitate that.
    noise: RoomNoise | None = None

    def __call__(
        self, wav: Array, rate: int, rng: np.random.Generator
    ) -> tuple[float, Array, float]:
        """The loss, its gradient with respect to `wav`, and the similarity."""
        resampled, pull_resample = resample(wav, rate, RATE)
        speech, pull_silence = drop_silence(resampled, RATE)
        penalty, d_penalty = loudness_guard(speech)
        heard, pull_level = set_level(speech)
        if self.noise is not None:
            heard = heard + LEVEL * self.noise.sample(len(heard), rng)

        total, d_heard, similarities = self.guard_weight * penalty, np.zeros_like(heard), []
        for term in self.terms:
            embedding, pull_embedding = term.loss.embed_with_pullback(heard)
            distance, d_embedding = term.loss.distance(embedding, term.target)
            total += term.weight * distance
            d_heard += pull_embedding(term.weight * d_embedding)
            similarities.append(term.loss.similarity(embedding, term.target))

        d_speech = pull_level(d_heard) + self.guard_weight * d_penalty
        return total, pull_resample(pull_silence(d_speech)), similarities[0]

    def score(self, samples: Array) -> tuple[float, float]:
        """The loss and the similarity of finished 16 kHz audio, with no noise added."""
        speech, _ = drop_silence(samples, RATE)
        heard, _ = set_level(speech)
        embeddings = [term.loss.embed(heard) for term in self.terms]
        total = self.guard_weight * loudness_guard(speech)[0]
        for term, embedding in zip(self.terms, embeddings, strict=True):
            total += term.weight * term.loss.distance(embedding, term.target)[0]
        return total, self.terms[0].loss.similarity(embeddings[0], self.terms[0].target)
