"""Cutting speech at its pauses."""

import numpy as np

from voiceclone_cli.audio.features.frames import frame
from voiceclone_cli.audio.features.speech import BLOCK_SECONDS
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

_MARGIN_BLOCKS = 4  # of a pause, kept on each side of it
_RANGE_DB = 30  # how far under the loud blocks a block may still be speech
_OVER_NOISE_DB = 6


def without_long_pauses(sound: Sound) -> Array:
    """The samples, with no pause longer than a quarter of a second."""
    blocks, levels = _blocks(sound)
    noise, loud = np.percentile(levels, [5, 95])
    is_speech = levels > max(loud - _RANGE_DB, min(noise + _OVER_NOISE_DB, loud - _RANGE_DB / 2))
    near = np.convolve(np.pad(is_speech, _MARGIN_BLOCKS), np.ones(2 * _MARGIN_BLOCKS + 1), "valid")
    return blocks[near > 0].ravel()


def split_at_pauses(sound: Sound, most_seconds: float) -> list[Array]:
    """Stretches of at most that length, each cut where it is quiet for longest."""
    if sound.seconds <= most_seconds:
        return [sound.samples]
    blocks, levels = _blocks(sound)
    around = np.convolve(levels, np.hanning(2 * _MARGIN_BLOCKS + 3), "same")
    quarter = len(blocks) // 4  # so that neither side is a scrap
    cut = (quarter + int(around[quarter:-quarter].argmin())) * blocks.shape[1]
    halves = (Sound(half, sound.rate) for half in np.split(sound.samples, [cut]))
    return [stretch for half in halves for stretch in split_at_pauses(half, most_seconds)]


def _blocks(sound: Sound) -> tuple[Array, Array]:
    size = round(BLOCK_SECONDS * sound.rate)
    blocks, _ = frame(sound.samples, size, size)
    return blocks, 10 * np.log10((blocks**2).mean(axis=1) + 1e-12)
