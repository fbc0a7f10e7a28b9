"""The spectral envelope in a mel, as its level at each multiple of a pitch."""

import numpy as np

from voiceclone_cli.audio.features.mel import MelFormat, band_edges
from voiceclone_cli.base.types import Array

NOISE_SPACING_HZ = 60  # stands in for the pitch of unvoiced frames; about what a mel resolves
QUIETEST = 1e-8


class HarmonicBands:
    """A frequency band around every harmonic of each frame.

    A band's level is its RMS magnitude, which does not depend on where in it the harmonic lies.
    """

    def __init__(self, pitch: Array, form: MelFormat) -> None:
        edges = band_edges(form)
        borders = (edges[1:] + edges[:-1]) / 2
        self._pitch, self._widths = pitch[:, None], np.diff(borders)
        between = self._pitch * (np.arange(harmonic_count(pitch, form) + 1) + 0.5)
        self._between = np.interp(between, borders, np.arange(len(borders)))

    def levels(self, magnitudes: Array) -> Array:
        """[frames, mel bands] -> [frames, harmonics]."""
        power = np.pad(np.square(magnitudes, dtype=np.float64) * self._widths, [(0, 0), (0, 1)])
        # Summed from the top, where the power is least, so that quiet bands keep their precision.
        above = np.cumsum(power[:, ::-1], axis=1)[:, ::-1]
        within = -np.diff(read_rows(above, self._between))
        return np.sqrt(np.maximum(within / self._pitch, QUIETEST**2))


def harmonic_count(pitch: Array, form: MelFormat) -> int:
    """How many harmonics to keep, so that the last two lie above the mel in every frame."""
    return int(form.high_hz / pitch.min()) + 3


def envelope_at(hertz: Array, levels: Array, pitch: Array) -> Array:
    """The envelope at `hertz`: linear in decibels between harmonics, and flat below the first."""
    return np.exp(read_rows(np.log(levels), hertz / pitch[:, None] - 1))


def respaced(levels: Array, pitch: Array, hertz: Array) -> Array:
    """The levels of another pitch's harmonics, which lie at `hertz` [frames, harmonics].

    The curve is cubic, so that a formant between two harmonics keeps its peak. A higher pitch has
    fewer harmonics, so each takes in the power of those around it.
    """
    roots = np.sqrt(levels)  # between amplitude and decibels, either of which fits worse
    bends = np.diff(np.pad(roots, [(0, 0), (1, 1)], "edge"), 2)

    def power_at(positions: Array) -> Array:
        straight, share = read_rows(roots, positions), np.maximum(positions, 0) % 1
        curved = straight - share * (1 - share) / 2 * read_rows(bends, positions)
        return np.square(np.maximum(curved, straight / 2) ** 2)

    middles = hertz / pitch[:, None] - 1
    reach = 0.6 * np.maximum(middles[:, :1], 0)
    return np.sqrt(np.mean([power_at(middles + side * reach) for side in (-1, 0, 1)], axis=0))


def read_rows(rows: Array, positions: Array) -> Array:
    """`np.interp` of each row at its own positions, which count from 0."""
    width = rows.shape[1]
    positions = np.clip(positions, 0, width - 1)
    left = np.minimum(positions.astype(np.intp), width - 2)
    share = (positions - left).astype(rows.dtype)
    left = left + width * np.arange(len(rows))[:, None]
    low = rows.take(left)
    return low + share * (rows.take(left + 1) - low)
