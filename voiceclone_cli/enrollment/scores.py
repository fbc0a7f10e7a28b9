"""Measuring a voice as its users will hear it: played by the model's own runtime."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import drop_silence
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.enrollment.losses.terms import SPEECH, require_finite
from voiceclone_cli.enrollment.objective import Objective
from voiceclone_cli.enrollment.preview import Preview
from voiceclone_cli.enrollment.reference import Reference
from voiceclone_cli.enrollment.result import HeldOutScore, Measures
from voiceclone_cli.speaker.embedding import SpeakerEncoder, speech_of
from voiceclone_cli.tts.model import Chunk, Model
from voiceclone_cli.tts.voice import Voice


class Check(NamedTuple):
    """One step's score on sentences that are not fitted."""

    step: int
    loss: float
    similarity: float


def speak(chunks: Sequence[Chunk], voice: Voice, tts: Model) -> Sound:
    samples = np.concatenate([tts.synthesize(chunk, voice).samples for chunk in chunks])
    require_finite(samples, "the model's audio")
    return Sound(samples, tts.sample_rate)


def validate(
    voice: Voice, step: int, objective: Objective, prompts: Sequence[Chunk], tts: Model
) -> Check:
    speech, _ = drop_silence(speak(prompts, voice, tts).at(RATE).samples, RATE)
    scores = [likeness.score(speech) for likeness in objective.likenesses]
    penalties = [guard({SPEECH: speech}).value for guard in objective.guards]
    loss = sum(loss for loss, _ in scores) + sum(penalties)
    require_finite(loss, "the score")
    return Check(step, loss, scores[0][1])


def measure(preview: Preview, reference: Reference, encoder: SpeakerEncoder) -> Measures:
    score = encoder.similarity(preview.embedding, reference.embedding(encoder))
    pitch, rate = preview.pitch, preview.syllable_rate if preview.pitch else None
    return Measures(score, pitch, rate) if encoder.files else Measures(None, pitch, rate, score)


def held_out_score(
    held_out: Sound, stranger: Preview, voice: Preview, own: Sound, encoder: SpeakerEncoder
) -> HeldOutScore:
    target = encoder.embed(speech_of(held_out))
    embeddings = stranger.embedding, voice.embedding, encoder.embed(speech_of(own))
    return HeldOutScore(*(encoder.similarity(each, target) for each in embeddings))
