"""A voice's reading of the preview sentences, measured once for all that need it."""

from typing import NamedTuple, Self

from voiceclone_cli.audio.analysis.pace import syllable_rate
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.speaker.embedding import Encoder, speech_of


class Preview(NamedTuple):
    sound: Sound  # at the model's rate
    pitch: float | None  # the median, in hertz
    syllable_rate: float | None  # for each second of speaking
    embedding: Array

    @classmethod
    def of(cls, sound: Sound, encoder: Encoder) -> Self:
        heard = sound.at(RATE)
        embedding = encoder.embed(speech_of(heard))
        return cls(sound, median_pitch(heard), syllable_rate(heard.samples), embedding)
