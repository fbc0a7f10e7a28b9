"""From a document to utterances: what is said, by whom, and after what pause. No audio is made."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.config.settings import FASTEST, SLOWEST
from voiceclone_cli.speech.voices import Speaker
from voiceclone_cli.text.document import Document
from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.text.pronunciations import words_only
from voiceclone_cli.text.sentences import split_opening, split_text
from voiceclone_cli.text.unspeakable import NothingToSpeakError
from voiceclone_cli.tts.model import Chunk

_PAUSES_AT_A_BREAK = 4
_CONTEXT = 40  # characters on each side of a cut that can change how a word is read


class Utterance(NamedTuple):
    chunk: Chunk
    speaker: Speaker
    written: str  # the chunk's words as the document has them: "$5", not "five dollars"
    speed: float | None  # None is the model's usual pace
    pause_before: float  # seconds


def plan(
    document: Document,
    speaker: Speaker,
    pause_seconds: float,
    speed: float | None = None,
    lexicon: Lexicon | None = None,
) -> list[Utterance]:
    """Each block is cut on its own, so an edit changes only its own paragraph's utterances.

    The first paragraph opens with short ones, so that each is made while the last is heard.
    """
    if speed is not None and not SLOWEST <= speed <= FASTEST:
        raise InputError(f"The speed is {speed:g}. Give one from {SLOWEST} to {FASTEST}.")
    reader = _Reader(speaker, lexicon)
    whole = reader.respelt("\n\n".join(block.text for block in document))
    speaker.model.check_text(whole, speaker.lang)
    opening = next((block for block in document if block.kind == "paragraph"), None)

    utterances: list[Utterance] = []
    pause = 0.0
    for block in document:
        if block.after_break and utterances:
            pause = _PAUSES_AT_A_BREAK * pause_seconds
        for written, chunk in reader.chunks_of(block.text, quick_start=block is opening):
            utterances.append(Utterance(chunk, speaker, words_only(written), speed, pause))
            pause = 0 if chunk.runs_on else pause_seconds
    if not utterances:
        raise NothingToSpeakError
    return utterances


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
                if rest and len(words_only(piece).split()) > 1 and len(piece) > 2 * _CONTEXT:
                    # Spelt out, it has grown past what the model speaks at once.
                    yield from self._pieces(piece, len(piece) * 2 // 3)
                else:
                    yield from [(piece, first), *(("", chunk) for chunk in rest)]

    def _may_cut(self, text: str, at: int) -> bool:
        """Whether both sides are read apart as they are together. "No. | 5" is not."""
        before, after = text[max(at - _CONTEXT, 0) : at], text[at : at + _CONTEXT]
        together = self._words(before + after)
        return together == self._words(before) + self._words(after)

    def _words(self, text: str) -> list[str]:
        return self.speaker.model.spoken(self.respelt(text), self.speaker.lang).split()
