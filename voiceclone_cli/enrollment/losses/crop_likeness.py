"""The distance between a synthesis and the crop that it copies, as a speaker encoder hears them."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.features.fbank import BINS, HOP, RATE, fbank
from voiceclone_cli.audio.features.speech import LEVEL, RoomNoise, set_level, speech_mask
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.enrollment.losses.terms import AUDIO, Loss
from voiceclone_cli.parallel.threads import spread
from voiceclone_cli.speaker.onnx_encoder import JITTER, OnnxEncoder

_MOST_SHIFT, _MASK_WIDTHS = 2, (4, 16)  # in bins of the filterbank


@dataclass(frozen=True, eq=False)
class CropLikeness:
    """The cosine distance of the embeddings, plus the relative L1 distance of inner layers.

    Each view shifts the filterbank's bins and masks a run of them, alike for both signals. So the
    voice cannot please the encoder through a few bins.
    """

    encoder: OnnxEncoder
    recording: Array  # at 16 kHz, and in step with the synthesis
    noise: RoomNoise | None  # added to every other view of the synthesis
    views: int

    def __call__(self, outputs: Tensors, rng: np.random.Generator, running: Tensors) -> Loss:
        audio, rngs = outputs[AUDIO], rng.spawn(self.views)
        spoken = speech_mask(self.recording, RATE)
        both = spoken & speech_mask(audio, RATE)
        kept = both if both.sum() > spoken.sum() / 2 else spoken
        ours, pull_level = set_level(audio[kept])
        theirs, _ = set_level(self.recording[kept])

        def view(index: int) -> tuple[float, Array]:
            rng, noise = rngs[index], None if index % 2 else self.noise
            skip = int(rng.integers(2 * HOP))
            noisy = ours + LEVEL * noise.sample(len(ours), rng) if noise else ours
            value, gradient = self._distance(noisy[skip:], theirs[skip:], rng)
            return value, np.pad(gradient, (skip, 0))

        values, gradients = zip(*spread(view, range(self.views)), strict=True)
        d_audio = np.zeros_like(audio)
        d_audio[kept] = pull_level(np.mean(gradients, axis=0))
        return Loss(float(np.mean(values)), {AUDIO: d_audio})

    def _distance(
        self, ours: Array, theirs: Array, rng: np.random.Generator
    ) -> tuple[float, Array]:
        encoder = self.encoder
        features, pull_features = fbank(ours, encoder.front_end)
        jitter = JITTER * rng.standard_normal(features.shape, np.float32)
        shift, width = rng.integers(-_MOST_SHIFT, _MOST_SHIFT + 1), rng.integers(*_MASK_WIDTHS)
        view = np.eye(BINS, dtype=features.dtype)[:, np.clip(np.arange(BINS) + shift, 0, BINS - 1)]
        view[:, (start := rng.integers(BINS - width + 1)) : start + width] = 0

        *wanted, target = encoder.layers((fbank(theirs, encoder.front_end)[0] + jitter) @ view)
        (*inner, embedding), pullback = encoder.layers_vjp((features + jitter) @ view)
        value, d_embedding = encoder.distance(embedding.ravel(), target.ravel())
        slopes = []
        for got, goal in zip(inner, wanted, strict=True):
            scale = 1 / (len(inner) * float(np.abs(goal).sum()))
            value += scale * float(np.abs(got - goal).sum())
            slopes.append(scale * np.sign(got - goal))
        d_features = pullback([*slopes, d_embedding.reshape(embedding.shape)])
        return value, pull_features(d_features @ view.T)
