"""Which of a book's chapters are read, in what language, by whom, and with what pauses."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.remedies import give
from voiceclone_cli.speech.plan import Utterance
from voiceclone_cli.text.document import Block, Document
from voiceclone_cli.text.marks import MARK, VoiceChange, split_at_marks
from voiceclone_cli.text.readers.chapters import Book, Chapter
from voiceclone_cli.text.readers.source import SENTENCE_END

# Pauses, in units of the config's `say.pause_seconds`, which is 0.3 s unless it is changed.
_WITHIN_A_SENTENCE, _SENTENCE, _PARAGRAPH, _HEADING, _SCENE = 0.7, 1.5, 2.5, 4.5, 7

_RANGE = re.compile(r"(\d{1,6})(?:\s*([-–])\s*(\d{1,6})?)?")
_ENGLISH = frozenset(("the", "and", "of", "that", "with", "you", "it"))
_SAMPLE = 2000  # words


def chosen(book: Book, selection: str | None) -> list[Chapter]:
    """Those that "2-5,8" or "3-" names, in the book's order. None is all that is not left out."""
    usual = [chapter for chapter in book.chapters if not chapter.omission]
    to_list = give("dry_run", True, to="see what the book has")
    numbers: set[int] = set()
    for part in [] if selection is None else selection.split(","):
        if not (found := _RANGE.fullmatch(part.strip())):
            raise InputError(
                f"{selection!r} names no chapters. Write it as 3, 2-5 or 1,4-.", to_list
            )
        first = int(found[1])
        last = int(found[3] or (max(len(usual), first) if found[2] else first))
        if not 1 <= first <= last <= len(book.chapters):
            raise InputError(
                f"The book has no chapters {part.strip()}. They run from 1 to {len(book.chapters)},"
                " with the parts that are left out.",
                to_list,
            )
        numbers.update(range(first, last + 1))
    return usual if selection is None else [c for c in book.chapters if c.number in numbers]


def language_of(book: Book) -> str | None:
    """None if it is not known. Programs call any book English, so its words must bear that out."""
    blocks = (
        block for chapter in book.chapters if not chapter.omission for block in chapter.document
    )
    words = list(islice((word for block in blocks for word in block.text.lower().split()), _SAMPLE))
    if len(words) >= 50 and sum(word in _ENGLISH for word in words) > 0.08 * len(words):
        return "en"
    stated = re.split("[-_]", book.lang.lower())[0]
    return stated if len(stated) == 2 and stated != "en" else None


def voices_named(document: Document) -> Iterator[str | None]:
    """What each voice mark names; None is the narrator. A faulty mark of any kind is refused."""
    for block in document:
        if MARK.search(block.text):
            yield from (p.name for p in split_at_marks(block.text) if isinstance(p, VoiceChange))


def with_opening_voices(book: Book) -> Book:
    """A voice lasts past the end of a chapter, so the next one begins with a mark for it."""
    chapters = []
    voice: str | None = None
    for chapter in book.chapters:
        opening = [Block(f"[voice:{voice}]")] if voice else []
        chapters.append(chapter._replace(document=opening + chapter.document))
        if not chapter.omission:
            *_, voice = voice, *voices_named(chapter.document)
    return book._replace(chapters=chapters)


def paced(utterances: Sequence[Utterance], unit: float) -> list[Utterance]:
    """With a narrator's pauses, for pieces that have no silence of their own. Marked ones stay."""
    result = []
    for before, utterance in zip([None, *utterances], utterances, strict=False):
        is_marked = utterance.trim_start
        pause = (
            utterance.pause_before if is_marked or not before else unit * _pause(before, utterance)
        )
        result.append(utterance._replace(pause_before=pause, trim_start=False, trim_end=False))
    return result


def _pause(before: Utterance, after: Utterance) -> float:
    if before.block is after.block:
        return _SENTENCE if SENTENCE_END.search(before.chunk.text) else _WITHIN_A_SENTENCE
    kinds = before.block.kind, after.block.kind
    if after.block.after_break or kinds == ("paragraph", "heading"):
        return _SCENE
    return _HEADING if "heading" in kinds else _PARAGRAPH
