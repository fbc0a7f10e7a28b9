"""Choosing the presets to start from."""

import io
import math
from contextlib import suppress

import numpy as np

from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.base.cache import Entry
from voiceclone_cli.base.events import Progress, current_events
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.reference import Reference
from voiceclone_cli.formats.arrays import npy_bytes
from voiceclone_cli.speaker.embedding import speech_of
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.voice import Voice


def nearest_presets(reference: Reference, lang: str, prompt: Chunk, models: Models) -> list[str]:
    """The recipe's number of the language's presets, nearest first.

    Similarity alone is too weak to go by: it can offer a woman a man's voice. So pitch counts too.
    """
    names = models.tts.presets_for(lang, models.presets)
    if len(names) == 1:
        return names
    target, pitch, nearness = reference.embedding(models.encoder), reference.pitch, {}
    for done, name in enumerate(names):
        current_events().report(Progress("Scoring the presets", done, len(names)))
        its_pitch, embedding = np.split(_traits(models.presets[name], prompt, models), [1])
        nearness[name] = models.encoder.similarity(embedding, target)
        if pitch:  # a preset that has no pitch counts as an octave off
            nearness[name] -= abs(math.log((its_pitch.item() or pitch / 2) / pitch))
    # Most languages have two or three presets, and their mean would mix a man and a woman.
    count = min(models.tts.recipe.start_presets, math.ceil(len(names) / 3))
    return sorted(names, key=lambda name: -nearness[name])[:count]


def _traits(preset: Voice, prompt: Chunk, models: Models) -> Array:
    """Its median pitch, or 0, followed by its embedding."""
    entry = Entry("presets", models.digests, prompt, preset.digest)
    with suppress(ValueError, EOFError):
        return np.load(io.BytesIO(entry.read() or b""))
    sound = models.tts.synthesize(prompt, preset)
    traits = np.insert(models.encoder.embed(speech_of(sound)), 0, median_pitch(sound) or 0)
    entry.write(npy_bytes(traits))
    return traits
