"""A speaker embedding that needs no model: the mean and spread over time of the cepstrum."""

import numpy as np

from voiceclone_cli.audio.features.fbank import BINS, log_mel_energies
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.speaker.embedding import SpeakerEncoder
from voiceclone_cli.speaker.naming import SPECTRAL

_ORDERS = np.arange(1, 31)  # coefficient 0 is only the level
# Puts the loss between two strangers near 1, where an encoder's is.
_SCALE = 1 / 30
# An orthonormal DCT. Higher coefficients vary less, so each is weighted by the root of its order.
_CEPSTRUM = (
    np.cos(np.pi / BINS * np.outer(np.arange(BINS) + 0.5, _ORDERS))
    * np.sqrt(2 / BINS * _ORDERS)
    * _SCALE
)
# The embedding's means of orders 7 to 30. A microphone or a room changes mostly the lower ones.
FINE_SHAPE = slice(6, len(_ORDERS))


class SpectralEncoder(SpeakerEncoder):
    name = digest = SPECTRAL
    meaning = "closeness of the average spectrum; much weaker than a speaker encoder"
    same_speaker = 0.5

    def embed_with_pullback(self, speech: Array, rng: np.random.Generator | None = None) -> Vjp:
        energies, pull_energies = log_mel_energies(speech, "3d-speaker")
        transform = _CEPSTRUM.astype(speech.dtype)
        cepstra = energies @ transform  # [frames, 30]
        mean, deviation = cepstra.mean(axis=0), np.sqrt(cepstra.var(axis=0) + 1e-12)

        def pullback(grad: Array) -> Array:
            d_mean, d_deviation = grad.reshape(2, -1)
            d_cepstra = (d_mean + d_deviation * (cepstra - mean) / deviation) / len(cepstra)
            return pull_energies(d_cepstra @ transform.T)

        return np.concatenate([mean, deviation]), pullback
