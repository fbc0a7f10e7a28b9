"""The frames between Kokoro's two halves, and where speech lies in them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.tts.kokoro.style import SAMPLE_RATE, SAMPLES_PER_DURATION, model_inputs
from voiceclone_cli.tts.kokoro.text import Tokenizer
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.trainable import Frames
from voiceclone_cli.tts.voice import Voice

if TYPE_CHECKING:
    from voiceclone_cli.tts.kokoro.player import Halves

# Kept before the first phoneme, and from the start of the last one, which runs on into silence.
_LEAD_FRAMES, _TAIL_FRAMES = 6, 10
_MOST_PROMPT_FRAMES = 80
_PAUSE_ENERGY = -1  # speech has about 5, and digital silence -9
_FADE_FRAMES = 8  # after the energy of speech, in which its sound dies away


def without_last_silence(frames: Frames) -> Frames:
    """The frames until speech has died away. Silence takes as long to decode as speech does."""
    silent = np.argmax(frames.energy[::-1] > _PAUSE_ENERGY) // 2
    return frames.cropped(0, int(len(frames.phonemes) - silent + _FADE_FRAMES))


@dataclass(frozen=True)
class KokoroFrames:
    halves: "Halves"
    tokenizer: Tokenizer
    speed: float

    def inputs(self, chunk: Chunk, voice: Voice) -> Tensors:
        return model_inputs(self.tokenizer.ids(chunk.phonemes), voice, self.speed)

    def frames(self, chunk: Chunk, voice: Voice) -> tuple[Frames, Array]:
        return self.halves.frames(self.inputs(chunk, voice))

    def play(self, frames: Frames, voice: Voice) -> Sound:
        """Without an adapter."""
        return Sound(self.halves.decode(frames, {"style": voice["style"][:1]}), SAMPLE_RATE)

    def pauses(self, frames: Frames) -> Array:
        loud = (frames.energy > _PAUSE_ENERGY).astype(float)
        return (np.convolve(loud, np.ones(5), "same") == 0).repeat(SAMPLES_PER_DURATION // 2)

    def trimmed(self, chunk: Chunk, voice: Voice) -> Frames:
        """The frames without the silence at their ends, which would be a third of a short prompt.

        A step is then quicker, and the instance norms get the statistics of longer speech.
        """
        frames, durations = self.frames(chunk, voice)
        start = max(durations[0] - _LEAD_FRAMES, 0)
        stop = durations[:-3].sum() + _TAIL_FRAMES
        return frames.cropped(start, min(stop, start + _MOST_PROMPT_FRAMES))
