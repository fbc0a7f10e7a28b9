"""Mixing a recording's channels to mono, without the dead ones, the hum or a DC offset."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.base.types import Array

DEAD_POWER = 0.01  # 20 dB under the loudest channel
INVERTED_CORRELATION = -0.3
# As a share of the RMS. Clean speech stays under 0.003, and removing that little would still
# change the lowest bins of its log spectrogram.
SIGNIFICANT_OFFSET = 0.01

LEVEL_SECONDS = 0.1  # whole cycles of both 50 and 60 Hz
STEADY_DB, LIVELY_DB = 4, 8  # a hum's level ranges over less, and speech's over more
FAINTEST_POWER = 1e-7  # -70 dBFS


@dataclass(frozen=True)
class Mixdown:
    weights: Array  # [channels]
    offset: float
    humming: tuple[int, ...] = ()

    def __call__(self, block: Array) -> Array:
        return block.dot(self.weights) - self.offset  # `@` is slow for one channel


def plan_mixdown(mean: Array, covariance: Array, powers: Array) -> Mixdown:
    """Average the live channels, inverting any whose polarity is opposite to the loudest's.

    `mean` is [channels] and `covariance` is [channels, channels].
    `powers` is [blocks of LEVEL_SECONDS, channels].
    """
    whole_power, is_hum = np.maximum(covariance.diagonal(), 0), _is_hum(powers)
    power = np.where(is_hum, 0, whole_power)
    loudest = power.argmax()
    live = power >= DEAD_POWER * power[loudest]
    inverted = covariance[loudest] < INVERTED_CORRELATION * np.sqrt(power * power[loudest])
    inverted[loudest] = False
    weights = np.where(inverted, -1, 1) * live / live.sum()

    offset = float(mean @ weights)
    significant = offset**2 > SIGNIFICANT_OFFSET**2 * (weights @ covariance @ weights)
    humming = np.flatnonzero(is_hum & (whole_power >= DEAD_POWER * power[loudest]))
    return Mixdown(weights, offset if significant else 0.0, tuple(humming))


def _is_hum(powers: Array) -> Array:
    """Which channels have a steady level, while another's varies as speech does: [channels]."""
    loud = np.percentile(powers, 98, axis=0)
    ranges = np.zeros(len(loud))
    for channel in np.flatnonzero(loud > FAINTEST_POWER):
        power = powers[:, channel]
        sounding = power[power > loud[channel] / 1e4]  # a hum may begin or end midway
        low, high = np.percentile(sounding, [15, 95])
        ranges[channel] = 10 * np.log10(high / low)
    return (ranges < STEADY_DB) & (ranges.max() > LIVELY_DB)
