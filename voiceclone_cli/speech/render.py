"""From utterances to audio."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from voiceclone_cli.audio.editing.trim import trimmed
from voiceclone_cli.audio.loudness import at_loudness
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.base.types import Array
from voiceclone_cli.speech.plan import Utterance
from voiceclone_cli.speech.subtitles import Cue, time_cues

_SILENCE_BLOCK = 10  # seconds that are held at once


def render(utterances: Sequence[Utterance], events: Events) -> Iterator[tuple[Utterance, Sound]]:
    """Each utterance with its sound, which is made only when it is asked for."""
    events.report(Progress("Speaking", 0, len(utterances)))
    for done, utterance in enumerate(utterances, 1):
        sound = utterance.speak()
        events.report(Progress("Speaking", done, len(utterances)))
        yield utterance, sound


class Timeline:
    """Lays sounds and their pauses end to end, at one sample rate, and at `lufs` if it is given."""

    def __init__(self, rate: int, with_cues: bool = False, lufs: float | None = None) -> None:
        self.rate, self._with_cues, self._lufs = rate, with_cues, lufs
        self.cues: list[Cue] = []
        self._length = 0  # samples

    @property
    def seconds(self) -> float:
        return self._length / self.rate

    def follow(self, rendered: Iterable[tuple[Utterance, Sound]]) -> Iterator[Array]:
        """Mono float32, a pause or an utterance at a time."""
        for utterance, sound in rendered:
            yield from self._silence(utterance.pause_before)
            sound = trimmed(sound, utterance.trim_start, utterance.trim_end).at(self.rate)
            if self._lufs is not None:
                sound = at_loudness(sound, self._lufs)
            yield sound.samples
            if self._with_cues and utterance.written:
                spoken = partial(utterance.speaker.model.spoken, lang=utterance.speaker.lang)
                self.cues += time_cues(utterance.written, sound, self.seconds, spoken)
            self._length += len(sound.samples)
            if self.cues and not utterance.written:  # the rest of a very long number
                self.cues[-1] = self.cues[-1]._replace(end=self.seconds)
            yield from self._silence(utterance.pause_after)

    def _silence(self, seconds: float) -> Iterator[Array]:
        length, most = round(seconds * self.rate), _SILENCE_BLOCK * self.rate
        self._length += length
        for start in range(0, length, most):
            yield np.zeros(min(most, length - start), np.float32)
