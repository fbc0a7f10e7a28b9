"""The loss of a waveform, and its gradient."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from voiceclone_cli.audio.features.fbank import HOP, RATE
from voiceclone_cli.audio.features.resample import resample
from voiceclone_cli.audio.features.speech import LEVEL, RoomNoise, drop_silence, set_level
from voiceclone_cli.enrollment.losses.guards import (
    Guard,
    LoudnessGuard,
    RoughnessGuard,
    rumble_guard,
)
from voiceclone_cli.ops.compose import backward
from voiceclone_cli.ops.shapes import crop
from voiceclone_cli.parallel.threads import spread
from voiceclone_cli.speaker.embedding import Encoder
from voiceclone_cli.types import Array, Vjp


@dataclass(frozen=True, eq=False)
class Term:
    loss: Encoder
    target: Array
    weight: float = 1.0
    # An encoder hears short speech differently, so a prompt is compared with speech as short.
    short_target: Array | None = None


@dataclass(frozen=True, eq=False)
class Objective:
    terms: Sequence[Term]  # the first is the one whose similarity people see
    guard_weight: float
    # With the recording's background added for it, the voice has less reason to imitate that.
    # Every other view goes without, as the voice will be heard.
    noise: RoomNoise | None = None
    roughness_guard: RoughnessGuard | None = None
    loudness_guard: LoudnessGuard = field(default_factory=LoudnessGuard)
    # One short sentence says as much of its words as of its speaker, so its embedding is pooled
    # with those of earlier steps. This is their share.
    pooling: float = 0
    # An encoder's gradient is jagged, and mostly noise. It costs little beside the synthesis, so
    # it is averaged over this many views of the audio.
    views: int = 1

    def __call__(
        self, wav: Array, rate: int, rng: np.random.Generator, earlier: Sequence[Array] = ()
    ) -> tuple[float, Array, list[Array]]:
        """The loss, its gradient with respect to `wav`, and each term's pooled embedding."""
        resampled, pull_resample = resample(wav, rate, RATE)
        speech, pull_silence = drop_silence(resampled, RATE)
        total, d_speech = self._guards(speech)
        heard, pull_level = set_level(speech)

        d_heard, embeddings = np.zeros_like(heard), []
        own_share = 1 - self.pooling if earlier else 1
        for index, term in enumerate(self.terms):
            embedding, pull_embedding = self._embed(term.loss, heard, rng)
            if earlier:
                embedding = own_share * embedding + self.pooling * earlier[index]
            target = term.target if term.short_target is None else term.short_target
            distance, d_embedding = term.loss.distance(embedding, target)
            total += term.weight * distance / own_share  # pooling is not to weaken the gradient
            d_heard += pull_embedding(term.weight * d_embedding)
            embeddings.append(embedding)
        return total, pull_resample(pull_silence(d_speech + pull_level(d_heard))), embeddings

    def score(self, samples: Array) -> tuple[float, float]:
        """The loss and the similarity of finished 16 kHz audio, with no noise added."""
        speech, _ = drop_silence(samples, RATE)
        heard, _ = set_level(speech)
        embeddings = [term.loss.embed(heard) for term in self.terms]
        total, _ = self._guards(speech)
        for term, embedding in zip(self.terms, embeddings, strict=True):
            total += term.weight * term.loss.distance(embedding, term.target)[0]
        return total, self.similarity(embeddings)

    def similarity(self, embeddings: Sequence[Array]) -> float:
        return self.terms[0].loss.similarity(embeddings[0], self.terms[0].target)

    def _embed(self, loss: Encoder, heard: Array, rng: np.random.Generator) -> Vjp:
        """The mean embedding of several disturbed copies."""

        rngs = rng.spawn(self.views)

        def view(index: int) -> Vjp:
            rng = rngs[index]
            speech, pull_crop = crop(heard, (slice(rng.integers(2 * HOP), None),))
            if self.noise is not None and index % 2 == 0:
                speech = speech + LEVEL * self.noise.sample(len(speech), rng)
            embedding, pull_embedding = loss.embed_with_pullback(speech, rng)
            return embedding, backward(pull_crop, pull_embedding)

        embeddings, pullbacks = zip(*spread(view, range(self.views)), strict=True)
        return (
            np.mean(embeddings, axis=0),
            lambda grad: np.mean(spread(lambda pull: pull(grad), pullbacks), axis=0),
        )

    def _guards(self, speech: Array) -> tuple[float, Array]:
        guards: list[Guard] = [self.loudness_guard, rumble_guard]
        if self.roughness_guard is not None:
            guards.append(self.roughness_guard)
        penalties, gradients = zip(*(guard(speech) for guard in guards), strict=True)
        return self.guard_weight * sum(penalties), self.guard_weight * np.sum(gradients, axis=0)
