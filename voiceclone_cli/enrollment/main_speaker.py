"""Leaving other people and music out of the recordings."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voiceclone_cli.audio.analysis.quality import faded
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.audio.stretch import clock
from voiceclone_cli.enrollment.reference import Clip, Reference, clip_of, pooled
from voiceclone_cli.names import some_of
from voiceclone_cli.speaker.diarisation import Label, Turn, diarise
from voiceclone_cli.speaker.embedding import SpeakerEncoder

logger = logging.getLogger(__name__)

_SHORTEST_SECONDS = 6  # less cannot hold enough of two
_MOST_TIMES = 4  # in one warning


def main_speaker_only(reference: Reference, encoder: SpeakerEncoder, threads: int) -> Reference:
    clips = [_cleared(clip, encoder) for clip in reference.clips]
    return reference if clips == reference.clips else pooled(clips, threads)


def _cleared(clip: Clip, encoder: SpeakerEncoder) -> Clip:
    sound = clip.sound if clip.is_whole else clip.uncut()
    if sound.seconds < _SHORTEST_SECONDS or not (turns := diarise(sound, encoder)):
        return clip
    if others := _times(turns, "other", clip.stretch.start):
        logger.warning(
            "%s has more than one speaker. The main one is fitted, and another is left out at %s."
            " To choose, give --start and --end.",
            clip.path,
            others,
        )
    if music := _times(turns, "music", clip.stretch.start):
        logger.warning("%s: music or noise is left out at %s.", clip.path, music)
    spans = (slice(round(t.start * RATE), round(t.end * RATE)) for t in turns if t.label == "main")
    kept = np.concatenate([faded(Sound(sound.samples[span], RATE)) for span in spans])
    cut = clip_of(clip.path, Sound(kept, RATE), clip.most_seconds, least_seconds=0)
    # Music has no words, so without it a transcript still fits. Without a speaker it does not.
    return replace(
        clip,
        sound=cut.sound,
        speech_seconds=cut.speech_seconds,
        is_whole=cut.is_whole and not others,
        has_others=bool(others),
    )


def _times(turns: Sequence[Turn], label: Label, offset: float) -> str:
    times = [
        f"{clock(offset + t.start)}-{clock(offset + t.end)}" for t in turns if t.label == label
    ]
    return some_of(times, _MOST_TIMES)
