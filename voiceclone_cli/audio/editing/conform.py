"""Giving audio the rate, the length and the level of the recording that it replaces."""

import logging
from collections.abc import Iterable

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from voiceclone_cli.audio.sound import Format, Sound
from voiceclone_cli.types import Array

logger = logging.getLogger(__name__)

CEILING = 0.999
LIMITER_ROUNDS = 3  # each makes up for what the one before took
LIMITER_SECONDS = 0.02  # longer than a period, so that the gain does not shape the waveform


def conform(pieces: Iterable[Array], rate: int, wanted: Format, label: str) -> Array:
    samples = Sound(np.concatenate(list(pieces)), rate).at(wanted.rate).samples[: wanted.length]
    samples = np.pad(samples, (0, wanted.length - len(samples)))

    def shortfall() -> float:
        return wanted.rms / (Sound(samples, wanted.rate).format.rms or 1)

    for _ in range(LIMITER_ROUNDS):
        samples *= shortfall()
        _limit(samples, round(LIMITER_SECONDS * wanted.rate) | 1)
    if (missing := shortfall()) > 10 ** (0.5 / 20):
        logger.warning(
            "%s is %.1f dB quieter than the recording, since it would clip at the same level.",
            *(label, 20 * np.log10(missing)),
        )
    return samples


def _limit(samples: Array, width: int) -> None:
    """The same RMS can come with higher peaks. Duck around those, where clipping would distort."""
    if max(samples.max(), -samples.min()) > CEILING:
        gain = CEILING / np.maximum(np.abs(samples), CEILING)
        minimum_filter1d(gain, width, output=gain)
        samples *= uniform_filter1d(gain, width, output=gain)
