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
from voiceclone_cli.parallel.threads import current_threads, spread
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
    target, pitch = reference.embedding(models.encoder), reference.pitch

    def nearness_of(name: str) -> float:
        its_pitch, embedding = np.split(_traits(models.presets[name], prompt, models), [1])
        # A preset that has no pitch counts as an octave off.
        gap = abs(math.log((its_pitch.item() or pitch / 2) / pitch)) if pitch else 0
        return models.encoder.similarity(embedding, target) - gap

    models.tts.load()
    nearness: dict[str, float] = {}
    for done in range(0, len(names), current_threads()):
        current_events().report(Progress("Scoring the presets", done, len(names)))
        batch = names[done : done + current_threads()]
        nearness |= zip(batch, spread(nearness_of, batch), strict=True)
    # Most languages have two or three presets, and their mean would mix a man and a woman.
    count = min(models.tts.recipe.start_presets, math.ceil(len(names) / 3))
    return sorted(names, key=lambda name: -nearness[name])[:count]


def _traits(preset: Voice, prompt: Chunk, models: Models) -> Array:
    """Its median pitch, or 0, followed by its embedding."""
    entry = Entry("presets", "trimmed", models.digests, prompt, preset.digest)
    with suppress(ValueError, EOFError):
        return np.load(io.BytesIO(entry.read() or b""))
    if decoder := models.tts.decoder():  # which can leave out the silence, and so half the work
        sound = decoder.play(decoder.trimmed(prompt, preset), preset)
    else:
        sound = models.tts.synthesize(prompt, preset)
    traits = np.insert(models.encoder.embed(speech_of(sound)), 0, median_pitch(sound) or 0)
    entry.write(npy_bytes(traits))
    return traits
