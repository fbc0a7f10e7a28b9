"""What the recordings say, aligned with them."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from voiceclone_cli.asr.whisper import could_be_said
from voiceclone_cli.audio.analysis.pauses import split_at_pauses, without_long_pauses
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.alignment import WORST_COST, Aligned, align
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.reference import Reference
from voiceclone_cli.enrollment.sources import transcript_path
from voiceclone_cli.tts.voice import Voice

logger = logging.getLogger(__name__)

_MOST_SECONDS = 14  # of a stretch that Whisper hears
_NO_TRANSCRIPT = "There is no transcript. Give one with --transcript."
_WITHOUT = "Without it, the voice will be less like the recording."


class _Said(NamedTuple):
    samples: Array
    text: str
    beside: Path | None = None  # the file that the text was found in, which may be mere notes


class Alignment(NamedTuple):
    stretches: list[Aligned]
    lang: str  # whose phonemes fit the recording best


@dataclass(frozen=True, eq=False)
class Transcript:
    models: Models
    reference: Reference
    given: str | None  # for all the recordings together
    lang: str
    events: Events
    _alignments: dict[tuple[str, ...], Alignment] = field(default_factory=dict)
    _whisper_errors: list[VoicecloneError] = field(default_factory=list)

    @property
    def text(self) -> str | None:
        """The user's own words for the whole of the recordings."""
        if any(clip.has_others for clip in self.reference.clips):
            return None
        beside = [clip.text for clip in self.reference.clips if clip.text]
        is_whole = len(beside) == len(self.reference.clips)
        return self.given or ("\n\n".join(beside) if is_whole else None)

    @cached_property
    def can_be_aligned(self) -> bool:
        """Whether there is a decoder, a pitch, a phonemiser and some source of words."""
        tts, clips = self.models.tts, self.reference.clips
        if not tts.takes_adapter or self.reference.pitch is None:
            return False
        try:
            tts.chunks(self.models.prompts.probe.text, tts.accents(self.lang)[0])
        except VoicecloneError as error:
            logger.warning("%s\n%s", error, _WITHOUT)
            return False
        if self.given or any(clip.text for clip in clips) or self.models.whisper:
            return bool(self._said)
        logger.warning("%s %s", _NO_TRANSCRIPT, _WITHOUT)
        return False

    def hear(self, stretches: list[Array], lang: str) -> Iterator[str]:
        """Whisper's text of each. It ends early if Whisper fails, and the run goes on without."""
        if self._whisper_errors or not (whisper := self.models.whisper):
            return
        try:
            yield from whisper.transcribe(stretches, lang)
        except VoicecloneError as error:
            self._whisper_errors.append(error)
            logger.warning(
                "%s This voice is made without Whisper, so it may be less like the recording, and"
                " nothing checks that it keeps its words.",
                error,
            )

    @cached_property
    def _said(self) -> list[_Said]:
        return self._stretches(self.models.tts.accents(self.lang)[0])

    def aligned(self, presets: tuple[str, ...]) -> Alignment:
        """By a blend of those presets, so that a resumed run finds the same alignment."""
        if presets not in self._alignments:
            voice = self.models.tts.blend([self.models.presets[name] for name in presets])
            self._alignments[presets] = self._align(voice)
        return self._alignments[presets]

    def _align(self, voice: Voice) -> Alignment:
        tts, decoder = self.models.tts, self.models.differentiable.decoder
        accents, pitch = tts.accents(self.lang), self.reference.pitch
        if not self.can_be_aligned or decoder is None or pitch is None:
            return Alignment([], accents[0])

        waiting = list(self._said)
        found: list[Aligned] = []
        missed: list[float] = []  # seconds
        while waiting:
            done = len(found) + len(missed)
            self.events.report(Progress("Aligning the words", done, done + len(waiting)))
            (samples, text, beside), tries = waiting.pop(0), {}
            for lang in accents:
                try:
                    prompts = tts.chunks(text, lang)
                except InputError:  # nothing to speak: Whisper heard music or noise
                    break
                tried = align(samples, prompts, pitch, decoder, voice, tts.sample_rate)
                if tried and tried.cost < WORST_COST:
                    tries[lang] = tried
            if tries:  # the first stretch that aligns settles the accent
                accents = [min(tries, key=lambda lang: tries[lang].cost)]
                found.append(tries[accents[0]])
            elif beside and self.models.whisper:
                logger.warning("%s does not match its recording, so Whisper stands in.", beside)
                waiting += self._heard([samples], accents[0])
            else:
                missed.append(len(samples) / RATE)
        if missed:
            logger.warning(
                "%.0f s of the recording do not match the transcript, and are not copied. Check"
                " --lang, and give the exact words with --transcript.",
                sum(missed),
            )
        return Alignment(found, accents[0])

    def _stretches(self, lang: str) -> list[_Said]:
        """Whisper stands in for a transcript that covers more than was kept of a recording."""
        clips = self.reference.clips
        if self.given and all(clip.is_whole for clip in clips):
            samples = without_long_pauses(self.reference.sound)
            if _could_be_said(self.given, samples, "The transcript"):
                return [_Said(samples, self.given)]
        stretches, unheard = [], []
        for clip in clips:
            samples = without_long_pauses(clip.sound)
            beside = transcript_path(clip.path)
            if clip.text and clip.is_whole and _could_be_said(clip.text, samples, beside):
                stretches.append(_Said(samples, clip.text, beside))
            else:
                unheard.append(samples)
        if unheard and not self.models.whisper:
            remedy = _NO_TRANSCRIPT
            if any((self.given or clip.text) and not clip.is_whole for clip in clips):
                remedy = (
                    "Only part of a recording is used, so its transcript does not fit. Give the"
                    " words of a shorter one, or raise enroll.reference_seconds."
                )
            logger.warning("%s %s", remedy, _WITHOUT)
        return stretches + self._heard(unheard, lang)

    def _heard(self, recordings: list[Array], lang: str) -> list[_Said]:
        if not recordings or not self.models.whisper:
            return []
        parts = [p for x in recordings for p in split_at_pauses(Sound(x, RATE), _MOST_SECONDS)]
        stretches = []
        self.events.report(Progress("Transcribing", 0, len(parts)))
        for done, text in enumerate(self.hear(parts, lang)):
            self.events.report(Progress("Transcribing", done + 1, len(parts)))
            stretches.append(_Said(parts[done], text))
        return stretches


def _could_be_said(text: str, samples: Array, origin: object) -> bool:
    """Aligning reads all of the text aloud, and a whole book would take hours to be found wrong."""
    seconds = len(samples) / RATE
    if could_be_said(text, seconds):
        return True
    logger.warning("%s is far too long for %.0f s of speech, so it is unused.", origin, seconds)
    return False
