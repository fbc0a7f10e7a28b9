"""Speaking a book a chapter at a time, so that memory does not grow with its length."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from voiceclone_cli.asr.whisper import Whisper
from voiceclone_cli.base.events import Events, Progress, notify
from voiceclone_cli.base.times import rounded_time
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import SLOWEST
from voiceclone_cli.speech.book.files import Track
from voiceclone_cli.speech.book.mastering import mastered
from voiceclone_cli.speech.book.pieces import Pieces
from voiceclone_cli.speech.book.proofreading import Proofreader
from voiceclone_cli.speech.book.script import paced
from voiceclone_cli.speech.plan import Utterance
from voiceclone_cli.speech.render import Timeline
from voiceclone_cli.speech.voices import Speaker
from voiceclone_cli.text.document import Block, Document
from voiceclone_cli.text.pronunciations import MARKUP
from voiceclone_cli.text.readers.chapters import Chapter
from voiceclone_cli.text.sentences import split_text
from voiceclone_cli.text.unspeakable import NothingToSpeakError

_SHORTEST_TO_SPLIT = 50  # characters
_RETAKE_SPEED = 0.93  # of the first take's


@dataclass(frozen=True)
class Doubt:
    """A place where Whisper still does not hear what is written."""

    chapter: int
    seconds: float  # from the start of its file
    kind: str  # "lost", "gained" or "misheard"
    expected: str
    heard: str
    sentence: str  # the piece that it is in, as the book has it


class Narrator:
    """`plan` turns a document into utterances. With `whisper`, they are proofread."""

    def __init__(
        self,
        plan: Callable[[Document, Speaker], list[Utterance]],
        speaker: Speaker,
        pause_seconds: float,
        whisper: Whisper | None,
        events: Events,
    ) -> None:
        self._plan, self._speaker, self._pause = plan, speaker, pause_seconds
        self._events, self._progress, self._lock = events, Progress(""), threading.Lock()
        self.rate, self.pieces = speaker.model.sample_rate, Pieces()
        self.proofreader = (
            Proofreader(whisper, self.pieces, self._retakes, self._report) if whisper else None
        )
        self.spans: dict[int, tuple[float, float]] = {}  # each chapter's start and end, in seconds
        self.doubts: list[Doubt] = []

    def tracks(self, chapters: Sequence[Chapter], in_one_file: bool) -> Iterator[Track]:
        """Progress counts the words of all `chapters`, so its rate tells the book's time left."""
        total, done = sum(word_count(chapter.document) for chapter in chapters), 0
        timeline, busy_seconds, busy_words = Timeline(self.rate), 0.0, 0.0
        for count, chapter in enumerate(chapters, 1):
            stage = f"Chapter {count} of {len(chapters)}"
            self._progress = Progress(f"{stage}: {chapter.title[:40]}", done, total)
            self._report()
            began, made, words = time.monotonic(), self.pieces.made, word_count(chapter.document)
            try:
                utterances = self._spoken(chapter)
            except NothingToSpeakError:
                notify("left out", f"'{chapter.title}' has nothing that this voice can speak.")
                continue
            timeline = timeline if in_one_file else Timeline(self.rate)
            yield chapter, self._audio(chapter, utterances, timeline)
            done += words
            if new := self.pieces.made - made:
                busy_seconds += time.monotonic() - began
                busy_words += words * min(new / len(utterances), 1)
            if 2 * new > len(utterances) and done < total and busy_words > 100:
                left = rounded_time((total - done) * busy_seconds / busy_words)
                notify("info", f"{stage} is done. About {left} to go.")
        if not self.spans:
            raise NothingToSpeakError
        self._progress = Progress("Finishing", total, total)
        self._report()

    def _spoken(self, chapter: Chapter) -> list[Utterance]:
        """Its utterances, each of which is in the store by now."""
        utterances = paced(self._plan(chapter.document, self._speaker), self._pause)
        self.pieces.make(utterances, lambda done: self._report(len(done.written.split())))
        return self.proofreader.corrected(utterances) if self.proofreader else utterances

    def _audio(
        self, chapter: Chapter, utterances: list[Utterance], timeline: Timeline
    ) -> Iterator[Array]:
        start = timeline.seconds
        for utterance, sound in mastered(utterances, self.pieces.sound):
            self._report()
            begins = timeline.seconds + utterance.pause_before
            for slip in self.proofreader.slips(utterance) if self.proofreader else ():
                share = slip.span.start / max(len(utterance.chunk.text.split()), slip.span.stop, 1)
                seconds = round(begins + share * sound.seconds, 1)
                self.doubts.append(Doubt(chapter.number, seconds, *slip[:3], utterance.written))
            yield from timeline.follow([(utterance, sound)])
        self.spans[chapter.number] = start, timeline.seconds

    def _retakes(self, utterance: Utterance) -> Iterator[list[Utterance]]:
        """Cut in two, and then a little slower."""
        written = utterance.written
        # `written` has lost any pronunciation that the book itself gives.
        if len(written) >= _SHORTEST_TO_SPLIT and not MARKUP.search(utterance.block.text):
            halves = [Block(half) for half in split_text(written, len(written) * 2 // 3)]
            take = [
                u._replace(block=utterance.block) for u in self._plan(halves, utterance.speaker)
            ]
            take = paced(take, self._pause)
            take[0] = take[0]._replace(pause_before=utterance.pause_before)
            yield [*take[:-1], take[-1]._replace(pause_after=utterance.pause_after)]
        yield [utterance._replace(speed=max((utterance.speed or 1) * _RETAKE_SPEED, SLOWEST))]

    def _report(self, more_words: int = 0) -> None:
        with self._lock:
            stage, done, total, *_ = self._progress
            self._progress = Progress(stage, min(done + more_words, total or 0), total)
            self._events.report(self._progress)


def word_count(document: Document) -> int:
    return sum(len(block.text.split()) for block in document)
