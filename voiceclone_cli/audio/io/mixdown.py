"""Turning a recording's channels into one that sounds as the speaker did."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.types import Array

DEAD_POWER = 0.01  # 20 dB under the loudest channel
INVERTED_CORRELATION = -0.3
# As a share of the RMS. Clean speech stays under 0.003, and removing that little would still
# change the lowest bins of its log spectrogram.
SIGNIFICANT_OFFSET = 0.01


@dataclass(frozen=True)
class Mixdown:
    weights: Array  # [channels]
    offset: float

    def __call__(self, block: Array) -> Array:
        return block @ self.weights - self.offset


def plan_mixdown(mean: Array, covariance: Array) -> Mixdown:
    """Average the live channels, turning over any that would cancel the loudest."""
    power = np.maximum(covariance.diagonal(), 0)
    loudest = power.argmax()
    live = power >= DEAD_POWER * power[loudest]
    inverted = covariance[loudest] < INVERTED_CORRELATION * np.sqrt(power * power[loudest])
    inverted[loudest] = False
    weights = np.where(inverted, -1, 1) * live / live.sum()

    offset = float(mean @ weights)
    significant = offset**2 > SIGNIFICANT_OFFSET**2 * (weights @ covariance @ weights)
    return Mixdown(weights, offset if significant else 0.0)
