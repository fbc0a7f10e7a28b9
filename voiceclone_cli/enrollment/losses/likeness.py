"""The distance between the embeddings of some speech and of the recording."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.features.fbank import HOP
from voiceclone_cli.audio.features.speech import LEVEL, RoomNoise, set_level
from voiceclone_cli.base.types import Array, Tensors, Vjp
from voiceclone_cli.enrollment.losses.terms import SPEECH, Loss
from voiceclone_cli.ops.compose import backward
from voiceclone_cli.ops.shapes import crop
from voiceclone_cli.parallel.threads import spread
from voiceclone_cli.speaker.embedding import Encoder


@dataclass(frozen=True, eq=False)
class Likeness:
    name: str  # of its running embedding
    encoder: Encoder
    target: Array
    weight: float = 1.0
    # An encoder hears short speech differently, so a prompt is compared with speech as short.
    short_target: Array | None = None
    # With the recording's background added for it, the voice has less reason to imitate that.
    # Every other view goes without, as the voice will be heard.
    noise: RoomNoise | None = None
    # One short sentence says as much of its words as of its speaker, so its embedding is pooled
    # with those of earlier steps. This is their share.
    pooling: float = 0
    # An encoder's gradient is jagged, and mostly noise. It costs little beside the synthesis, so
    # it is averaged over this many views of the audio.
    views: int = 1

    def __call__(self, outputs: Tensors, rng: np.random.Generator, running: Tensors) -> Loss:
        levelled, pull_level = set_level(outputs[SPEECH])
        embedding, pull_embedding = self._mean_of_views(levelled, rng)
        own_share = 1.0
        if self.name in running:
            own_share -= self.pooling
            embedding = own_share * embedding + self.pooling * running[self.name]
        target = self.target if self.short_target is None else self.short_target
        distance, d_embedding = self.encoder.distance(embedding, target)
        return Loss(
            self.weight * distance / own_share,  # pooling is not to weaken the gradient
            {SPEECH: pull_level(pull_embedding(self.weight * d_embedding))},
            {self.name: embedding},
            self.encoder.similarity(embedding, self.target),
        )

    def score(self, speech: Array) -> tuple[float, float]:
        """The loss and the similarity of finished speech, with nothing disturbed."""
        embedding = self.encoder.embed(set_level(speech)[0])
        distance, _ = self.encoder.distance(embedding, self.target)
        return self.weight * distance, self.encoder.similarity(embedding, self.target)

    def _mean_of_views(self, speech: Array, rng: np.random.Generator) -> Vjp:
        rngs = rng.spawn(self.views)

        def view(index: int) -> Vjp:
            rng = rngs[index]
            shifted, pull_crop = crop(speech, (slice(rng.integers(2 * HOP), None),))
            if self.noise is not None and index % 2 == 0:
                shifted = shifted + LEVEL * self.noise.sample(len(shifted), rng)
            embedding, pull_embedding = self.encoder.embed_with_pullback(shifted, rng)
            return embedding, backward(pull_crop, pull_embedding)

        embeddings, pullbacks = zip(*spread(view, range(self.views)), strict=True)
        return (
            np.mean(embeddings, axis=0),
            lambda grad: np.mean(spread(lambda pull: pull(grad), pullbacks), axis=0),
        )
