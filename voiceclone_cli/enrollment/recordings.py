"""Reading recordings as clips: at 16 kHz and one level, without clicks, and within a limit."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.analysis.clicks import without_clicks
from voiceclone_cli.audio.analysis.quality import best_first, best_speech, faded, faults
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import LEVEL, speech_mask
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.audio.stretch import WHOLE, Stretch
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.losses.treble import treble_of
from voiceclone_cli.enrollment.result import LeftOut
from voiceclone_cli.enrollment.sources import transcript_path
from voiceclone_cli.text.transcripts import read_transcript

_LEAST_SECONDS = 1.5  # of all the recordings together
_WORD_SECONDS = 0.25  # the least of one clip among several
_READ_SECONDS = 600  # of a larger collection, a sample of this much is read and chosen from
_SILENT_RMS = 10 ** (-70 / 20)


class _NoSpeechError(InputError):
    """A recording is too short or too faint, though it can be read."""


@dataclass(frozen=True, eq=False)
class Clip:
    """The part of one recording that a voice may be fitted to."""

    path: Path
    sound: Sound  # at 16 kHz and one level, pauses included
    speech_seconds: float  # of `sound`
    is_shortened: bool = False  # to keep within the limit
    has_others: bool = False  # other people were cut out of it
    text: str | None = None  # from the .txt beside it
    faults: tuple[str, ...] = ()
    stretch: Stretch = WHOLE  # of the file, which the user chose
    treble: Array | None = None  # the levels above what `sound` holds, if the file has any

    @property
    def is_whole(self) -> bool:
        """Whether it has all of the recording's words, so that a transcript fits it."""
        return not (self.is_shortened or self.has_others)

    def uncut(self) -> Sound:
        return self.stretch.of(read_audio(self.path), self.path).at(RATE)


class Selection(NamedTuple):
    """The clips that are still in use, in the order given, and what has been left out."""

    clips: list[Clip]
    left_out: list[LeftOut]


def read_clips(
    paths: Sequence[Path], limit: float, stretch: Stretch = WHOLE, named: Container[Path] = ()
) -> Selection:
    """Each usable recording, cut down to its best `limit` seconds.

    An unreadable file is left out, unless the user `named` it: then it is an error.
    """
    least = _LEAST_SECONDS if len(paths) == 1 else _WORD_SECONDS
    clips: dict[Path, Clip] = {}
    errors: dict[Path, InputError] = {}
    room = max(_READ_SECONDS, 2 * limit)
    # Shuffled, so that the sample of a large collection is a fair one.
    for path in (paths[index] for index in np.random.default_rng(0).permutation(len(paths))):
        try:
            clips[path] = clip_of(path, read_audio(path), limit, least, stretch)
        except InputError as error:
            if path in named and not isinstance(error, _NoSpeechError):
                raise
            errors[path] = error
        else:
            if (room := room - clips[path].speech_seconds) <= 0:
                break
    if not clips:
        raise errors[paths[0]]
    if (seconds := sum(clip.sound.seconds for clip in clips.values())) < _LEAST_SECONDS:
        raise _too_short(" with ".join(map(str, clips)), seconds, _LEAST_SECONDS)

    selection = Selection([], [])
    for path in paths:
        if path in clips:
            text = text_beside(path) if stretch == WHOLE else None  # it is of the whole file
            selection.clips.append(replace(clips[path], text=text))
        elif path in errors:
            notify("left out", f"Skipped: {errors[path].message}", *errors[path].remedies)
            selection.left_out.append(LeftOut(path, str(errors[path]).removeprefix(f"{path} ")))
        else:
            selection.left_out.append(LeftOut(path, _over(limit)))
    return selection


def within_limit(selection: Selection, limit: float) -> Selection:
    """All the clips, or if they hold over `limit` seconds of speech, that much of the best."""
    clips, left_out = selection.clips, list(selection.left_out)
    kept = {clip: clip for clip in clips}
    room = max(limit, *(clip.speech_seconds for clip in clips))  # a long clip ends at a pause
    if (speech := sum(clip.speech_seconds for clip in clips)) > room:
        with_pauses = room * sum(clip.sound.seconds for clip in clips) / speech
        for index in best_first([clip.sound for clip in clips], with_pauses):
            clip = clips[index]
            if room < _WORD_SECONDS:
                del kept[clip]
            elif room < clip.speech_seconds:
                kept[clip] = beginning_of(clip, room)
            room -= clip.speech_seconds
    for clip in clips:
        if clip not in kept:
            left_out.append(LeftOut(clip.path, _over(limit)))
        elif kept[clip].is_shortened:
            used = f"all but {kept[clip].speech_seconds:.1f} s of its speech"
            left_out.append(LeftOut(clip.path, f"{used} is {_over(limit)}"))
    return Selection(list(kept.values()), left_out)


def clip_of(
    path: Path,
    recording: Sound,
    limit: float,
    least_seconds: float = _LEAST_SECONDS,
    stretch: Stretch = WHOLE,
) -> Clip:
    """The best `limit` seconds of `recording`. Refuses one that is too short, or silent."""
    if (recording := stretch.of(recording, path)).seconds < least_seconds:
        name = str(path) if stretch == WHOLE else f"That stretch of {path}"
        raise _too_short(name, recording.seconds, least_seconds)
    samples = best_speech(without_clicks(recording.at(RATE)), limit).samples
    speech = samples[speech_mask(samples, RATE)]
    if len(speech) < least_seconds * RATE / 2 or speech.std() < _SILENT_RMS:
        raise _NoSpeechError(
            f"{path} is silent, or nearly. Check the microphone and record it again."
        )
    return Clip(
        path,
        Sound(samples * (LEVEL / speech.std()), RATE),
        len(speech) / RATE,
        is_shortened=recording.seconds > limit,
        # A word or two have no pause to judge the noise by, and may have no high sound.
        faults=tuple(faults(recording)) if recording.seconds >= _LEAST_SECONDS else (),
        stretch=stretch,
        treble=treble_of(recording),
    )


def warn_of_faults(clips: Sequence[Clip]) -> None:
    for clip in clips:
        for fault in clip.faults:
            notify("poor input", f"{clip.path}: {fault}")


def text_beside(recording: Path) -> str | None:
    """The user did not name that file, so one that is no transcript does not stop the run."""
    path = transcript_path(recording)
    try:
        return (read_transcript(path) or None) if path != recording and path.is_file() else None
    except InputError as error:
        notify("left out", f"Not used as a transcript: {error.message}", *error.remedies)
        return None


def beginning_of(clip: Clip, speech_seconds: float) -> Clip:
    """As much of it as holds that much speech."""
    spoken = np.cumsum(speech_mask(clip.sound.samples, RATE))
    head = Sound(clip.sound.samples[: np.searchsorted(spoken, speech_seconds * RATE)], RATE)
    return replace(
        clip, sound=Sound(faded(head), RATE), speech_seconds=speech_seconds, is_shortened=True
    )


def _over(limit: float) -> str:
    return f"over the limit of {limit:g} s (enroll.reference_seconds)"


def _too_short(name: str, seconds: float, least: float) -> _NoSpeechError:
    return _NoSpeechError(
        f"{name} lasts {seconds:.2f} s, and at least {least} s are needed. Give about 10 s of"
        " speech."
    )
