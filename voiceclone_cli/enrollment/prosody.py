"""Fitting pitch and pace, without making audio.

There are two conditions and a hundred numbers to meet them with, so each step is the shortest one
that would meet both (Gauss-Newton). That needs no learning rate and disturbs the voice least.
"""

import math
from collections.abc import Sequence

import numpy as np

from voiceclone_cli.audio.features.periodicity import middle_half
from voiceclone_cli.tts.interface import Differentiable, Prosody, VoiceModel
from voiceclone_cli.tts.prompts import Prompt
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.types import Array

_MOST_STEPS = 8
_LARGEST_STEP = 0.2  # in ln(seconds) and ln(hertz); further than this, the slope misleads
_TOLERANCE = 0.01
_LOWEST_VOICED_HERTZ = 55


def typical_prosody(
    differentiable: Differentiable, prompt: Prompt, voice: Voice
) -> tuple[float, float | None]:
    """The seconds that the prompt would take, and its typical pitch if the model knows it."""
    seconds, *pitch = (
        math.exp(value)
        for value, _, _ in log_measures(differentiable.predict_prosody(prompt, voice))
    )
    return seconds, pitch[0] if pitch else None


def shift_prosody(
    model: VoiceModel,
    differentiable: Differentiable,
    prompt: Prompt,
    voice: Voice,
    slower: float,
    higher: float,
) -> Voice:
    """`voice`, with its length and its pitch multiplied by these factors."""
    goal: Array | None = None
    best, least_miss = voice, math.inf
    for _ in range(_MOST_STEPS):
        prosody = differentiable.predict_prosody(prompt, voice)
        measures = log_measures(prosody)
        values = np.array([value for value, _, _ in measures])
        if goal is None:
            goal = values + np.log([slower, higher])[: len(values)]
        if len(goal) != len(values):  # the voice has lost its pitch
            break
        if (miss := np.abs(goal - values).max()) < least_miss:
            best, least_miss = voice, miss
        if not miss > _TOLERANCE:
            break
        slopes = np.stack(
            [prosody.pullback(d_seconds, d_pitch) for _, d_seconds, d_pitch in measures]
        )
        wanted = (goal - values) * min(1, _LARGEST_STEP / miss)
        change = np.linalg.lstsq(slopes.reshape(len(values), -1), wanted)[0]
        voice = model.moved(voice, "prosody", change.reshape(slopes.shape[1:]).astype(np.float32))
    return best


def log_measures(prosody: Prosody) -> Sequence[tuple[float, float, Array]]:
    """ln(seconds), then ln(pitch) if there is any: each with its slopes in seconds and pitch."""
    pitch = prosody.pitch
    length = math.log(prosody.seconds), 1 / prosody.seconds, np.zeros_like(pitch)
    voiced = np.flatnonzero(pitch > _LOWEST_VOICED_HERTZ)
    if not len(voiced):
        return [length]
    middle = voiced[middle_half(pitch[voiced])]
    slope = np.zeros_like(pitch)
    slope[middle] = 1 / (len(middle) * pitch[middle])
    return [length, (float(np.log(pitch[middle]).mean()), 0.0, slope)]
