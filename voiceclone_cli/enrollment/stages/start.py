"""Choosing the presets to start from."""

import io
import math
from contextlib import suppress

import numpy as np

from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.base.cache import Entry
from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.formats.arrays import npy_bytes
from voiceclone_cli.speaker.embedding import Encoder, speech_of
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import VoiceModel
from voiceclone_cli.tts.voice import Voice

_CACHE_FORMAT = 1


def nearest_presets(models: Models, target: Target, lang: str, events: Events) -> list[str]:
    """The recipe's number of names, nearest first.

    Similarity alone is too weak to go by: it can offer a woman a man's voice. So pitch counts too.
    """
    model, prompt = models.tts, models.prompts.fitting[0]
    presets = {name: models.presets[name] for name in model.presets_for(lang, models.presets)}
    term, pitch = target.likenesses[0], target.reference.pitch
    if len(presets) == 1:
        return list(presets)
    nearness = {}
    for done, (name, voice) in enumerate(presets.items()):
        events.report(Progress("Scoring the presets", done, len(presets)))
        path = Entry(f"presets-{_CACHE_FORMAT}", models.digests, prompt, voice.digest)
        its_pitch, embedding = np.split(_traits(model, voice, term.encoder, prompt, path), [1])
        nearness[name] = term.encoder.similarity(embedding, term.target)
        if pitch:  # a preset that has no pitch counts as an octave off
            nearness[name] -= abs(math.log((its_pitch.item() or pitch / 2) / pitch))
    return sorted(nearness, key=lambda name: -nearness[name])[: model.recipe.start_presets]


def _traits(model: VoiceModel, voice: Voice, encoder: Encoder, prompt: Chunk, path: Entry) -> Array:
    """The preset's median pitch, or 0, followed by its embedding. `path` caches them."""
    with suppress(OSError, ValueError, EOFError):
        return np.load(io.BytesIO(path.read() or b""))
    sound = model.synthesize(prompt, voice)
    traits = np.insert(encoder.embed(speech_of(sound)), 0, median_pitch(sound) or 0)
    path.write(npy_bytes(traits))
    return traits
