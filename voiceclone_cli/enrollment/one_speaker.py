"""Keeping to one person: other people and music are left out, within clips and among them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from voiceclone_cli.audio.analysis.quality import faded
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.audio.stretch import clock
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.names import some_of
from voiceclone_cli.base.remedies import give
from voiceclone_cli.enrollment.recordings import Clip, Selection, clip_of
from voiceclone_cli.enrollment.result import LeftOut
from voiceclone_cli.speaker.diarisation import Label, Turn, diarise
from voiceclone_cli.speaker.embedding import SpeakerEncoder
from voiceclone_cli.speaker.grouping import doubtful, group_by_speaker, voiceprint

_SHORTEST_SECONDS = 6  # a shorter clip cannot hold enough of two people
_MOST_TIMES = 4  # in one warning
_NEARLY_ALL = 0.8  # of the speech
_REASONS: dict[Label, str] = {"other": "another speaker", "music": "music or noise"}


def one_speaker(selection: Selection, encoder: SpeakerEncoder, limit: float) -> Selection:
    """The speech of the main person. Refuses clips of several people if none has a majority."""
    clips, left_out = [], list(selection.left_out)
    for clip in selection.clips:
        cleared, stretches = _main_turns(clip, encoder, limit)
        clips.append(cleared)
        left_out += stretches
    reasons = _unwanted_clips(clips, encoder) if len(clips) > 1 else {}
    for clip, reason in reasons.items():
        notify("left out", f"{clip.path} is left out: {reason}.")
        left_out.append(LeftOut(clip.path, reason))
    return Selection([clip for clip in clips if clip not in reasons], left_out)


def _unwanted_clips(clips: Sequence[Clip], encoder: SpeakerEncoder) -> dict[Clip, str]:
    """Those that are not the main person's speech, each with the reason."""
    prints = {clip: found for clip in clips if (found := voiceprint(clip.sound, encoder))}
    if not prints:  # all is whispered, so there is nothing to tell them apart by
        return {}
    voiced = list(prints)
    groups = group_by_speaker(list(prints.values()), encoder)
    main = _majority([[voiced[index] for index in group] for group in groups])
    if unlike := doubtful([prints[clip] for clip in main], encoder):
        notify(
            "poor input",
            f"{some_of([str(main[index].path) for index in unlike])} may be of another person, or"
            " only of another microphone: without a speaker encoder that cannot be told. If it is"
            " another person, enroll again without it.",
        )
    return {
        clip: _REASONS["other"] if clip in prints else "no voiced speech"
        for clip in clips
        if clip not in main
    }


def _majority(people: Sequence[list[Clip]]) -> list[Clip]:
    """Whoever has most of the clips or nearly all of the speech, unless those are two people."""
    counts = np.array([len(clips) for clips in people])
    seconds = np.array([sum(clip.speech_seconds for clip in clips) for clips in people])
    leads = (counts > counts.sum() / 2) | (seconds >= _NEARLY_ALL * seconds.sum())
    if leads.sum() == 1:
        return people[leads.argmax()]
    lines = [
        f"  {some_of([str(clip.path) for clip in clips])} ({speech:.0f} s)"
        for clips, speech in zip(people, seconds, strict=True)
    ]
    raise InputError(
        "\n".join(
            [
                f"The recordings seem to be of {len(people)} people, and none has a majority:",
                *lines,
                "Name only one person's recordings.",
            ]
        ),
        give("each", to="make a voice from each"),
    )


def _main_turns(clip: Clip, encoder: SpeakerEncoder, limit: float) -> tuple[Clip, list[LeftOut]]:
    """The clip with only the turns of whoever speaks longest in it, and the stretches that went."""
    sound = clip.sound if clip.is_whole else clip.uncut()
    if sound.seconds < _SHORTEST_SECONDS or not (turns := diarise(sound, encoder)):
        return clip, []
    offset = clip.stretch.start
    if others := _times(turns, "other", offset):
        notify(
            "left out",
            f"{clip.path} has more than one speaker. The main one is fitted, and another is left"
            f" out at {others}.",
            give("start", to="choose where the speech begins"),
            give("end", to="choose where it ends"),
        )
    if music := _times(turns, "music", offset):
        notify("left out", f"{clip.path}: music or noise is left out at {music}.")
    spans = (slice(round(t.start * RATE), round(t.end * RATE)) for t in turns if t.label == "main")
    kept = np.concatenate([faded(Sound(sound.samples[span], RATE)) for span in spans])
    cut = clip_of(clip.path, Sound(kept, RATE), limit, least_seconds=0)
    cleared = replace(
        clip,
        sound=cut.sound,
        speech_seconds=cut.speech_seconds,
        is_shortened=cut.is_shortened,
        has_others=bool(others),
        treble=None if others or music else clip.treble,  # it was measured on all of the file
    )
    return cleared, [
        LeftOut(clip.path, _REASONS[turn.label], offset + turn.start, offset + turn.end)
        for turn in turns
        if turn.label != "main"
    ]


def _times(turns: Sequence[Turn], label: Label, offset: float) -> str:
    times = [
        f"{clock(offset + t.start)}-{clock(offset + t.end)}" for t in turns if t.label == label
    ]
    return some_of(times, _MOST_TIMES)
