"""How Kokoro reads a voice."""

import numpy as np

from voiceclone_cli.base.types import Array
from voiceclone_cli.tts.trainable import Part
from voiceclone_cli.tts.voice import Voice

SAMPLE_RATE = 24_000
SAMPLES_PER_DURATION = 600
COLUMNS: dict[Part, slice] = {"timbre": slice(0, 128), "prosody": slice(128, 256)}


def model_inputs(ids: Array, voice: Voice, speed: float) -> dict[str, Array]:
    """A voice has a row for each number of tokens, not counting the two end marks."""
    rows = voice["style"]
    style = rows[None, min(len(ids) - 2, len(rows) - 1)]
    return {"input_ids": ids[None], "style": style, "speed": np.array([speed], np.float32)}
