"""Measuring a voice as its users will hear it: played by the model's own runtime."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.analysis.pace import speaking_seconds
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import drop_silence
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.enrollment.losses.terms import SPEECH, require_finite
from voiceclone_cli.enrollment.results.result import Measures
from voiceclone_cli.enrollment.state import Calibration
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.text.syllables import syllables_in
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import VoiceModel
from voiceclone_cli.tts.voice import Voice


@dataclass(frozen=True, eq=False)
class Evaluation:
    sound: Sound
    loss: float
    similarity: float
    measures: Measures


def evaluate(
    model: VoiceModel,
    voice: Voice,
    prompts: Sequence[Chunk],
    target: Target,
    calibration: Calibration | None = None,
) -> Evaluation:
    samples = np.concatenate([model.synthesize(prompt, voice).samples for prompt in prompts])
    require_finite(samples, "the model's audio")
    sound = Sound(samples, model.sample_rate)
    heard = sound.at(RATE)
    speech, _ = drop_silence(heard.samples, RATE)
    losses, (similarity, *_) = zip(*(t.score(speech) for t in target.likenesses), strict=True)
    guards = target.guards(calibration) if calibration else []
    loss = sum(losses) + sum(guard({SPEECH: speech}).value for guard in guards)

    pitch = median_pitch(heard)
    speaking = speaking_seconds(heard.samples) if pitch else 0
    syllables = sum(syllables_in(prompt.phonemes) for prompt in prompts)
    rate = syllables / speaking if speaking else None
    return Evaluation(sound, loss, similarity, Measures(similarity, pitch, rate))


def rate_by_transcript(
    model: VoiceModel, voice: Voice, transcript: Sequence[Chunk], seconds: float, own_rate: float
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
