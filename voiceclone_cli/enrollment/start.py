"""Choosing the presets to start from."""

import hashlib
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.pitch import median_pitch
from voiceclone_cli.enrollment.objective import Term
from voiceclone_cli.enrollment.speaker_loss import Loss, speech_of
from voiceclone_cli.ops.types import Array
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.prompts import Prompt
from voiceclone_cli.tts.voice import Voice, voice_digest
from voiceclone_cli.weights.array_files import npy_bytes
from voiceclone_cli.weights.cache import cache_folder, remember

_CACHE_FORMAT = 1


def nearest_presets(
    model: VoiceModel,
    presets: Mapping[str, Voice],
    term: Term,
    pitch: float | None,
    prompt: Prompt,
    setup: str,
    report: Callable[[int, int], None],
) -> list[str]:
    """The recipe's number of names, nearest first. `setup` identifies the model and the loss.

    Similarity alone is too weak to go by: it can offer a woman a man's voice. So pitch counts too.
    """
    if len(presets) == 1:
        return list(presets)
    nearness = {}
    for done, (name, voice) in enumerate(presets.items()):
        report(done, len(presets))
        key = hashlib.sha256(f"{setup} {prompt} {voice_digest(voice)}".encode()).hexdigest()
        path = cache_folder() / f"presets-{_CACHE_FORMAT}" / f"{key}.npy"
        its_pitch, embedding = np.split(_traits(model, voice, term.loss, prompt, path), [1])
        nearness[name] = term.loss.similarity(embedding, term.target)
        if pitch:  # a preset that has no pitch counts as an octave off
            nearness[name] -= abs(math.log((its_pitch.item() or pitch / 2) / pitch))
    return sorted(nearness, key=lambda name: -nearness[name])[: model.recipe.start_presets]


def _traits(model: VoiceModel, voice: Voice, loss: Loss, prompt: Prompt, path: Path) -> Array:
    """The preset's median pitch, or 0, followed by its embedding. `path` caches them."""
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    sound = model.render(prompt, voice)
    traits = np.insert(loss.embed(speech_of(sound)), 0, median_pitch(sound) or 0)
    remember(path, npy_bytes(traits))
    return traits
