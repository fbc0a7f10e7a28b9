"""A chapter's audio from its pieces, at the level that audiobook shops ask for.

They ask for an RMS from -23 to -18 dB, pauses included, and for peaks under -3 dB.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from voiceclone_cli.audio.editing.limiter import limited
from voiceclone_cli.audio.editing.trim import FRAME_SECONDS, sounding_times
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.speech.plan import Utterance
from voiceclone_cli.speech.voices import Speaker

_SPEECH_DB = -19.0  # RMS while a voice is sounding; pauses take about 1.5 dB off it
_LEAST_DB = -22.0  # a chapter with many pauses is raised to this,
_MOST_RAISE_DB = 4.0  # but a title that stands alone is not to be shouted
_CEILING_DB = -4.5  # a codec adds up to 1 dB
_LEAD, _TAIL = 0.6, 1.8  # seconds of silence around a chapter


def mastered(
    utterances: Sequence[Utterance], sound_of: Callable[[Utterance], Sound]
) -> Iterator[tuple[Utterance, Sound]]:
    """Each voice has one gain for the whole chapter, so its sentences keep their own dynamics."""
    utterances = list(utterances)
    utterances[0] = utterances[0]._replace(pause_before=utterances[0].pause_before + _LEAD)
    utterances[-1] = utterances[-1]._replace(pause_after=utterances[-1].pause_after + _TAIL)
    gains = _gains(utterances, sound_of)
    for utterance in utterances:
        sound = sound_of(utterance)
        louder = sound.samples * gains[utterance.speaker]
        yield utterance, Sound(limited(louder, sound.rate, 10 ** (_CEILING_DB / 20)), sound.rate)


def _gains(
    utterances: Sequence[Utterance], sound_of: Callable[[Utterance], Sound]
) -> dict[Speaker, float]:
    energy: dict[Speaker, float] = defaultdict(float)  # mean square times seconds
    sounding: dict[Speaker, float] = defaultdict(float)
    seconds = 0.0
    for utterance in utterances:
        sound = sound_of(utterance)
        energy[utterance.speaker] += sound.format.rms**2 * sound.seconds
        sounding[utterance.speaker] += FRAME_SECONDS * len(sounding_times(sound))
        seconds += utterance.pause_before + sound.seconds + utterance.pause_after
    chapter_db = _SPEECH_DB + 10 * math.log10(sum(sounding.values()) / seconds)
    speech_db = _SPEECH_DB + float(np.clip(_LEAST_DB - chapter_db, 0, _MOST_RAISE_DB))
    return {
        speaker: 10 ** (speech_db / 20) * math.sqrt(sounding[speaker] / total) if total else 1
        for speaker, total in energy.items()
    }
