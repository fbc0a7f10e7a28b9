"""Fitting pitch, pace and rhythm, without making audio.

There are up to four conditions and a hundred numbers to meet them with, so each step is the
shortest that meets them all (Gauss-Newton). That needs no learning rate and disturbs least.
"""

import math
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.features.periodicity import middle_half
from voiceclone_cli.base.types import Array
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Differentiable, Prosody, VoiceModel
from voiceclone_cli.tts.voice import Voice

Measure = tuple[float, float | Array, Array]  # a value, and its slopes in seconds and in pitch

_MOST_STEPS = 8
_LARGEST_STEP = 0.2  # in ln(seconds) and ln(hertz); further than this, the slope misleads
_TOLERANCE = 0.01
_LOWEST_VOICED_HERTZ = 55


class Factors(NamedTuple):
    """By how much a voice's delivery is to be multiplied."""

    slower: float = 1
    higher: float = 1  # this and the rest need a model that has a pitch curve
    wider: float = 1  # the range of the pitch
    vowels: float = 1  # the time in vowels over the time in consonants


def shift_prosody(
    model: VoiceModel, differentiable: Differentiable, prompt: Chunk, voice: Voice, factors: Factors
) -> Voice:
    goal: Array | None = None
    best, least_miss = voice, math.inf
    for _ in range(_MOST_STEPS):
        prosody = differentiable.predict_prosody(prompt, voice)
        measures = [*log_measures(prosody), *_range_and_rhythm(prosody)]
        values = np.array([value for value, _, _ in measures])
        if goal is None:
            goal = values + np.log(factors)[: len(values)]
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


def log_measures(prosody: Prosody) -> list[Measure]:
    """ln(seconds), then ln(pitch) if there is any."""
    pitch = prosody.pitch
    length = math.log(prosody.seconds), 1 / prosody.seconds, np.zeros_like(pitch)
    voiced = np.flatnonzero(pitch > _LOWEST_VOICED_HERTZ)
    if not len(voiced):
        return [length]
    middle = voiced[middle_half(pitch[voiced])]
    slope = np.zeros_like(pitch)
    slope[middle] = 1 / (len(middle) * pitch[middle])
    return [length, (float(np.log(pitch[middle]).mean()), 0.0, slope)]


def log_pitch_range(pitch: Array) -> tuple[float, Array]:
    """ln of the interval between the high notes and the low ones, and its gradient."""
    voiced, weights = np.flatnonzero(pitch > _LOWEST_VOICED_HERTZ), np.zeros_like(pitch)
    if len(voiced) < 10:
        return 0.0, weights
    tenths = np.array_split(voiced[pitch[voiced].argsort()], 10)
    for sign, band in ((-1, tenths[1:4]), (1, tenths[6:9])):  # the ends hold a tracker's errors
        weights[np.concatenate(band)] = sign / sum(map(len, band))
    hertz = np.maximum(pitch, 1)
    interval = float(weights @ np.log(hertz)) + 1e-3
    return math.log(interval), weights / (hertz * interval)


def log_vowel_ratio(durations: Array, kinds: Array) -> tuple[float, Array]:
    """ln of the time in vowels over the time in consonants, and its gradient."""
    vowels, consonants = (float(durations[kinds == kind].sum()) + 1e-3 for kind in (1, -1))
    return math.log(vowels / consonants), (kinds == 1) / vowels - (kinds == -1) / consonants


def _range_and_rhythm(prosody: Prosody) -> list[Measure]:
    if not len(prosody.durations) or not (prosody.pitch > _LOWEST_VOICED_HERTZ).any():
        return []
    wide, d_pitch = log_pitch_range(prosody.pitch)
    ratio, d_durations = log_vowel_ratio(prosody.durations, prosody.kinds)
    return [(wide, 0.0, d_pitch), (ratio, d_durations, np.zeros_like(d_pitch))]
