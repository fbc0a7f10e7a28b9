"""The speech that a voice is fitted to, with its pitch and pace."""

import hashlib
import logging
from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.analysis.pace import count_syllables, speaking_seconds
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.recordings import Clip, warn_of_faults
from voiceclone_cli.speaker.embedding import Encoder, speech_of

logger = logging.getLogger(__name__)

_ENOUGH_SPEECH_SECONDS = 3
_CROPS, _CROP_SECONDS = 30, 2


@dataclass(frozen=True, eq=False)
class Reference:
    clips: list[Clip]
    sound: Sound  # the clips, joined
    pitch: float | None
    syllable_rate: float | None  # for each second of speaking

    @property
    def speech_seconds(self) -> float:
        return sum(clip.speech_seconds for clip in self.clips)

    @property
    def digest(self) -> str:
        """Of the processed samples, which is what checkpoints of formats 1 and 2 are keyed by."""
        return hashlib.sha256(self.sound.samples.tobytes()).hexdigest()

    def embedding(self, encoder: Encoder) -> Array:
        """The clips' mean, weighted by their speech."""
        embeddings = [encoder.embed(speech_of(clip.sound)) for clip in self.clips]
        weights = np.array([clip.speech_seconds for clip in self.clips], np.float32)
        return np.average(embeddings, axis=0, weights=weights)

    def short_embedding(self, encoder: Encoder, rng: np.random.Generator) -> Array:
        """The mean over crops of a prompt's length, disturbed as a prompt's views are."""
        speech = speech_of(self.sound)
        size = min(_CROP_SECONDS * RATE, len(speech))
        starts = np.linspace(0, len(speech) - size, _CROPS, dtype=int)
        return np.mean(
            [encoder.embed(speech[start : start + size], rng) for start in starts], axis=0
        )


def pooled(clips: list[Clip], threads: int | None) -> Reference:
    """The clips as one reference. Warns of what will spoil the voice."""
    warn_of_faults(clips)
    if (seconds := sum(clip.speech_seconds for clip in clips)) < _ENOUGH_SPEECH_SECONDS:
        logger.warning(
            "There is only %.1f s of speech in %s, so expect a weak likeness. 10 s is better.",
            seconds,
            ", ".join(str(clip.path) for clip in clips),
        )
    sound = Sound(np.concatenate([clip.sound.samples for clip in clips]), RATE)
    if (pitch := median_pitch(sound, threads)) is None:
        logger.warning("No voiced speech was found, so pitch and pace are not fitted.")
        return Reference(clips, sound, None, None)
    speaking = speaking_seconds(sound.samples)
    rate = count_syllables(sound.samples) / speaking if speaking else 0
    return Reference(clips, sound, pitch, rate or None)
