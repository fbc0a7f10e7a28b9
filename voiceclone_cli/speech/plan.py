"""From a document to utterances: what is said, by whom, and after what pause. No audio is made."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.config.settings import FASTEST, SLOWEST
from voiceclone_cli.speech.voices import Speaker, UnknownVoiceError
from voiceclone_cli.text.cuts import CONTEXT, may_cut
from voiceclone_cli.text.document import Block, Document
from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.text.marks import Pause, VoiceChange, split_at_marks
from voiceclone_cli.text.pronunciations import words_only
from voiceclone_cli.text.sentences import split_opening, split_text
from voiceclone_cli.text.unspeakable import NothingToSpeakError
from voiceclone_cli.tts.model import Chunk

MOST_SILENCE = 7200  # seconds, in all of a document's marked pauses
MOST_REQUEST_SILENCE = 600  # the same, for a server's client

_PAUSES_AT_A_BREAK = 4

FindVoice = Callable[[str], Speaker]


class Utterance(NamedTuple):
    chunk: Chunk
    speaker: Speaker
    written: str  # the chunk's words as the document has them: "$5", not "five dollars"
    speed: float | None  # None is the model's usual pace
    pause_before: float  # seconds
    block: Block = Block("")  # the one that it is part of
    pause_after: float = 0  # only the last has one, from a mark that ends the document
    # The silence that the model makes is cut off before the first, and beside a marked pause.
    trim_start: bool = False
    trim_end: bool = False

    def speak(self) -> Sound:
        """Its sound as the model makes it, before any pause or trimming."""
        return self.speaker.model.synthesize(self.chunk, self.speaker.voice, self.speed)


class _Passage(NamedTuple):
    """Words of one block with no mark between them."""

    text: str
    block: Block
    speaker: Speaker


def plan(
    document: Document,
    speaker: Speaker,
    pause_seconds: float,
    speed: float | None = None,
    lexicon: Lexicon | None = None,
    *,
    find_voice: FindVoice | None = None,
    most_silence: float = MOST_SILENCE,
    quick_start: bool = True,
) -> list[Utterance]:
    """Each block is cut on its own, so an edit changes only its own paragraph's utterances.

    `find_voice` gives the speaker that a voice mark names. A marked pause replaces the usual one.
    With `quick_start`, the first paragraph opens with short utterances, so that each is made while
    the last is heard.
    """
    check_speed(speed)
    parts = list(_follow_marks(document, speaker, cache(find_voice or _no_other_voice)))
    if (silence := sum(part.seconds for part in parts if isinstance(part, Pause))) > most_silence:
        raise InputError(
            f"The text's pauses add up to {silence:,.0f} s, and the limit is {most_silence:,.0f} s."
            " Shorten them, or speak it in parts."
        )
    passages = [part for part in parts if isinstance(part, _Passage)]
    for each in dict.fromkeys(passage.speaker for passage in passages):
        whole = "\n\n".join(passage.text for passage in passages if passage.speaker is each)
        each.model.check_text(_Reader(each, lexicon).respelt(whole), each.lang)
    prose = (p for p in passages if p.block.kind == "paragraph" and not p.block.slot)
    opening = next(prose, None) if quick_start else None

    utterances: list[Utterance] = []
    usual = 0.0  # the pause before the next utterance,
    marked: list[float] = []  # unless marks ask for these
    for part in parts:
        if isinstance(part, Pause):
            marked.append(part.seconds)
            if utterances:
                utterances[-1] = utterances[-1]._replace(trim_end=True)
            continue
        if part.block.after_break and utterances and utterances[-1].block is not part.block:
            usual = _PAUSES_AT_A_BREAK * pause_seconds
        for written, chunk in _Reader(part.speaker, lexicon).chunks_of(part.text, part is opening):
            words, pause = words_only(written), sum(marked) if marked else usual
            utterance = Utterance(chunk, part.speaker, words, speed, pause, part.block)
            utterances.append(utterance._replace(trim_start=bool(marked) or not utterances))
            usual, marked = 0 if chunk.runs_on else pause_seconds, []
    if not utterances:
        raise NothingToSpeakError
    return [*utterances[:-1], utterances[-1]._replace(pause_after=sum(marked))]


def check_speed(speed: float | None) -> None:
    if speed is not None and not SLOWEST <= speed <= FASTEST:
        raise InputError(f"The speed is {speed:g}. Give one from {SLOWEST} to {FASTEST}.")


def _follow_marks(
    document: Document, first: Speaker, find_voice: FindVoice
) -> Iterator[_Passage | Pause]:
    """A voice lasts until the next voice mark, in whichever block that is."""
    speaker = first
    for block in document:
        for part in split_at_marks(block.text):
            if isinstance(part, VoiceChange):
                speaker = find_voice(part.name) if part.name else first
            else:
                yield part if isinstance(part, Pause) else _Passage(part, block, speaker)


def _no_other_voice(name: str) -> Speaker:
    raise UnknownVoiceError(f"The text asks for the voice {name!r}, but only one can speak here.")


class _Reader(NamedTuple):
    """Cuts a block as it is written, and has the speaker's model read each piece."""

    speaker: Speaker
    lexicon: Lexicon | None

    def chunks_of(self, text: str, quick_start: bool) -> Iterator[tuple[str, Chunk]]:
        """Each chunk, after its written words."""
        most = self.speaker.model.chunk_size(self.speaker.lang)
        for by_clause in (True, False) if quick_start else ():
            opening, text = split_opening(text, by_clause, self._may_cut)
            for written, chunk in self._pieces(opening, most):
                yield written, replace(chunk, runs_on=bool(text) and opening.endswith(written))
        yield from self._pieces(text, most)

    def respelt(self, text: str) -> str:
        return self.lexicon.apply(text) if self.lexicon else text

    def _pieces(self, text: str, most: int) -> Iterator[tuple[str, Chunk]]:
        for piece in split_text(text, most, self._may_cut):
            with suppress(NothingToSpeakError):
                first, *rest = self.speaker.model.chunks(self.respelt(piece), self.speaker.lang)
                if rest and len(words_only(piece).split()) > 1 and len(piece) > 2 * CONTEXT:
                    # Spelt out, it has grown past what the model speaks at once.
                    yield from self._pieces(piece, len(piece) * 2 // 3)
                else:
                    yield from [(piece, first), *(("", chunk) for chunk in rest)]

    def _may_cut(self, text: str, at: int) -> bool:
        return may_cut(text, at, self._spoken)

    def _spoken(self, text: str) -> str:
        return self.speaker.model.spoken(self.respelt(text), self.speaker.lang)
