"""Measuring a voice as its users will hear it: played by the model's own runtime."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.analysis.pace import speaking_seconds
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.enrollment.losses.likeness import Objective
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.prompts import Prompt
from voiceclone_cli.tts.text.syllables import syllables_in
from voiceclone_cli.tts.voice import Voice


@dataclass(frozen=True)
class Traits:
    pitch: float | None  # median, in hertz
    syllable_rate: float | None  # for each second of speaking


@dataclass(frozen=True, eq=False)
class Evaluation:
    sound: Sound
    loss: float
    similarity: float  # to the reference
    traits: Traits


def hear(
    model: VoiceModel, voice: Voice, prompts: Sequence[Prompt], objective: Objective
) -> Evaluation:
    samples = np.concatenate([model.synthesize(prompt, voice).samples for prompt in prompts])
    sound = Sound(samples, model.sample_rate)
    if not np.isfinite(samples).all():
        raise FloatingPointError("the model's audio")
    heard = sound.at(RATE)
    loss, similarity = objective.score(heard.samples)
    pitch = median_pitch(heard)
    speaking = speaking_seconds(heard.samples) if pitch else 0
    syllables = sum(syllables_in(prompt.phonemes) for prompt in prompts)
    rate = syllables / speaking if speaking else None
    return Evaluation(sound, loss, similarity, Traits(pitch, rate))


def rate_by_transcript(
    model: VoiceModel, voice: Voice, transcript: Sequence[Prompt], seconds: float, own_rate: float
) -> float:
    """The syllable rate of someone who takes `seconds` over the transcript.

    `voice` reads it too, and has `own_rate`. So the words' own lengths cancel out.
    """
    taken, read = 0.0, 0
    for prompt in transcript:
        taken += speaking_seconds(model.synthesize(prompt, voice).at(RATE).samples)
        read += len(prompt.text or prompt.phonemes)
        if taken > 30:  # enough to judge the rest by
            break
    whole = taken * sum(len(prompt.text or prompt.phonemes) for prompt in transcript) / read
    return own_rate * whole / seconds
