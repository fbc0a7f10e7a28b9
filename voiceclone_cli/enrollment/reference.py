"""The recordings of the person whose voice is wanted."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.analysis.clicks import without_clicks
from voiceclone_cli.audio.analysis.pace import count_syllables, speaking_seconds
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.analysis.quality import best_first, best_speech, faults
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import LEVEL, speech_mask
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.audio.stretch import WHOLE, Stretch
from voiceclone_cli.errors import InputError
from voiceclone_cli.speaker.embedding import Encoder, SpeakerEncoder, speech_of
from voiceclone_cli.speaker.naming import score_name
from voiceclone_cli.tts.text.transcripts import read_transcript
from voiceclone_cli.types import Array

logger = logging.getLogger(__name__)

_SHORTEST_CLIP_SECONDS = 1.5
_ENOUGH_SPEECH_SECONDS = 3
_SENTENCE_SECONDS = 12
_MOST_CLIPS = 200  # of more than this, an even spread is looked at
_CROPS, _CROP_SECONDS = 30, 2
_SILENT_RMS = 10 ** (-70 / 20)


class _NoSpeechError(InputError):
    """A recording is too short or too faint, though it can be read."""


@dataclass(frozen=True, eq=False)
class Clip:
    path: Path
    sound: Sound  # at 16 kHz and one level, pauses included; only the best of a long recording
    speech_seconds: float  # of `sound`
    is_whole: bool
    most_seconds: float  # its share of the reference
    text: str | None = None  # from the .txt beside it
    faults: tuple[str, ...] = ()
    stretch: Stretch = WHOLE  # of the file, which the user chose
    has_others: bool = False  # other people were cut out of it, so no transcript fits

    def uncut(self) -> Sound:
        return self.stretch.of(read_audio(self.path), self.path).at(RATE)

    def whole_speaking_seconds(self) -> float:
        """Of the uncut recording, which is what a transcript covers. A minute at a time, to bound
        the memory."""
        whole = self.uncut().samples
        return sum(map(speaking_seconds, np.array_split(whole, -(-len(whole) // (60 * RATE)))))


@dataclass(frozen=True, eq=False)
class Reference:
    clips: list[Clip]
    sound: Sound  # the clips, joined
    pitch: float | None
    syllable_rate: float | None  # for each second of speaking

    @property
    def digest(self) -> str:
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

    def warn_of_strangers(self, encoder: SpeakerEncoder) -> None:
        if len(self.clips) < 2:
            return
        longest, *others = sorted(self.clips, key=lambda clip: -clip.speech_seconds)
        anchor = encoder.embed(speech_of(longest.sound))
        for clip in others:
            similarity = encoder.similarity(encoder.embed(speech_of(clip.sound)), anchor)
            if similarity < encoder.same_speaker:
                logger.warning(
                    "%s and %s seem to be different people (%s %.2f). The voice will be a mix;"
                    " give one person's clips, or use --each.",
                    clip.path,
                    longest.path,
                    score_name(encoder.name).lower(),
                    similarity,
                )


def read_reference(
    paths: Sequence[Path],
    most_seconds: float,
    threads: int | None,
    were_found: bool = False,
    stretch: Stretch = WHOLE,
) -> Reference:
    """Refuses what cannot be enrolled, and warns of what will spoil the voice.

    Of files that `were_found` in a folder, and not named by the user, some may be unreadable.
    """
    if not paths:
        raise InputError("No recording was given. Name at least one.")
    clips = _best_clips(paths, most_seconds, InputError if were_found else _NoSpeechError, stretch)
    if stretch == WHOLE:  # the .txt is of the whole file
        clips = [replace(clip, text=text_beside(clip.path)) for clip in clips]
    return pooled(clips, threads)


def pooled(clips: list[Clip], threads: int | None) -> Reference:
    for clip in clips:
        _warned_of(clip)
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


def _best_clips(
    paths: Sequence[Path], seconds: float, skipped: type[InputError], stretch: Stretch
) -> list[Clip]:
    """An equal share of each, or where that would be only a word or two, the best of them."""
    if (share := seconds / len(paths)) < _ENOUGH_SPEECH_SECONDS:
        share = min(_SENTENCE_SECONDS, seconds)
    clips, errors = [], []
    for path in paths[:: -(-len(paths) // _MOST_CLIPS)]:
        try:
            clips.append(clip_of(path, read_audio(path), share, stretch=stretch))
        except skipped as error:
            errors.append(error)
    if not clips:
        raise errors[0]
    for refusal in errors:
        logger.warning("Skipped: %s", refusal)
    if len(clips) == 1 or sum(clip.sound.seconds for clip in clips) <= seconds:
        return clips

    kept, room = {}, round(seconds * RATE)
    for index in best_first([clip.sound for clip in clips], seconds):
        clip, length = clips[index], len(clips[index].sound.samples)
        if length <= room:
            kept[index], room = clip, room - length
        elif room >= _ENOUGH_SPEECH_SECONDS * RATE or not kept:
            head, speech = clip.sound.samples[:room], clip.speech_seconds * room / length
            cut = replace(clip, sound=Sound(head, RATE), speech_seconds=speech, is_whole=False)
            kept[index], room = replace(cut, most_seconds=room / RATE), 0
    if len(kept) < len(clips):
        logger.info(
            "Using the best %d of %d recordings. enroll.reference_seconds allows %g s.",
            *(len(kept), len(paths), seconds),
        )
    return [kept[index] for index in sorted(kept)]


def transcript_path(recording: Path) -> Path:
    return recording.with_suffix(".txt")


def text_beside(recording: Path) -> str | None:
    """The user did not name that file, so one that is no transcript does not stop the run."""
    path = transcript_path(recording)
    try:
        return (read_transcript(path) or None) if path != recording and path.is_file() else None
    except InputError as error:
        logger.warning("Not used as a transcript: %s", error)
        return None


def read_clip(path: Path, most_seconds: float, least_seconds: float) -> Clip:
    return _warned_of(clip_of(path, read_audio(path), most_seconds, least_seconds))


def _warned_of(clip: Clip) -> Clip:
    for fault in clip.faults:
        logger.warning("%s: %s", clip.path, fault)
    return clip


def clip_of(
    path: Path,
    recording: Sound,
    most_seconds: float,
    least_seconds: float = _SHORTEST_CLIP_SECONDS,
    stretch: Stretch = WHOLE,
) -> Clip:
    if (recording := stretch.of(recording, path)).seconds < least_seconds:
        name = path if stretch == WHOLE else f"That stretch of {path}"
        raise _NoSpeechError(
            f"{name} lasts {recording.seconds:.2f} s, and at least {least_seconds} s are"
            " needed. Give about 10 s of speech."
        )
    samples = best_speech(without_clicks(recording.at(RATE)), most_seconds).samples
    speech = samples[speech_mask(samples, RATE)]
    if len(speech) < least_seconds * RATE / 2 or speech.std() < _SILENT_RMS:
        raise _NoSpeechError(
            f"{path} is silent, or nearly. Check the microphone and record it again."
        )
    levelled = Sound(samples * (LEVEL / speech.std()), RATE)
    is_whole = recording.seconds <= most_seconds
    clip = Clip(path, levelled, len(speech) / RATE, is_whole, most_seconds, stretch=stretch)
    return replace(clip, faults=tuple(faults(recording)))
