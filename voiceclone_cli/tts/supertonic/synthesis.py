"""The inputs of Supertonic's networks, which the player and the NumPy model must build alike."""

import math
import zlib

import numpy as np

from voiceclone_cli.base.types import Array

SAMPLE_RATE = 44_100
LATENT_CHANNELS = 144
SAMPLES_PER_FRAME = 3072
MOST_FRAMES = 1000  # the length of the vector estimator's table of positions


def text_inputs(ids: Array) -> dict[str, Array]:
    return {"text_ids": ids[None], "text_mask": np.ones((1, 1, len(ids)), np.float32)}


def starting_noise(ids: Array, seconds: float, seed: int) -> Array:
    """[1, 144, frames]. A text always gets the same noise, so scores compare only voices."""
    frames = min(max(math.ceil(seconds * SAMPLE_RATE / SAMPLES_PER_FRAME), 1), MOST_FRAMES)
    rng = np.random.default_rng([seed, zlib.crc32(ids.tobytes())])
    return rng.standard_normal((1, frames, LATENT_CHANNELS), np.float32).mT
