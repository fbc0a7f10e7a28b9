"""From a file's passages to a book: where chapters begin, and what is read in them."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from voiceclone_cli.text.document import Block, Document, closed
from voiceclone_cli.text.marks import without_marks
from voiceclone_cli.text.readers.headings import (
    find_headings,
    is_a_title,
    is_only_a_label,
    level_by_words,
)
from voiceclone_cli.text.readers.omissions import find_omissions, listed_titles
from voiceclone_cli.text.readers.source import Omission, Passage, Source
from voiceclone_cli.text.readers.spelling import Spelling

_LONGEST_TITLE = 120  # characters
_ODD_SPACE = re.compile(r"[^\S\n ]")  # such as the no-break one in "Chapter 3"


class Chapter(NamedTuple):
    number: int  # from 1. What is left out is numbered after the last chapter that is read.
    title: str
    document: Document
    omission: Omission | None = None  # why it is read only if it is chosen


class Book(NamedTuple):
    title: str
    author: str
    lang: str  # empty if the file does not say
    cover: bytes | None
    chapters: list[Chapter]  # in reading order, with those that are left out


def as_book(source: Source, name: str) -> Book:
    """`name` is the title of a book that states none."""
    passages = _without_ornaments(source.passages)
    for passage in passages:
        passage.text = _ODD_SPACE.sub(" ", passage.text)
    find_omissions(passages)
    kept = [passage for passage in passages if not passage.omission]
    _find_openings(kept, listed_titles(passages))
    highest = [passage for passage in kept if passage.level == 1]
    is_titled = len(highest) == 1 and highest[0] is kept[0] and not level_by_words(kept[0].text)
    title = _one_line(source.title or (_title(kept) if is_titled else name))

    parts: list[tuple[str, Omission | None, list[Passage]]] = []
    open_parts: dict[Omission | None, list[Passage]] = {}
    for passage in passages:
        omission = passage.omission
        opens = passage.opens if omission in (None, Omission.OUTSIDE) else None
        if opens is not None or omission not in open_parts:
            open_parts[omission] = []
            parts.append((opens or omission or "", omission, open_parts[omission]))
        open_parts[omission].append(passage)

    spelling = Spelling(passage.text for passage in kept)
    order = sorted(range(len(parts)), key=lambda at: parts[at][1] is not None)
    numbers = {at: number for number, at in enumerate(order, 1)}
    chapters = []
    for at, (stated, omission, content) in enumerate(parts):
        fallback = title if numbers[at] == 1 else f"Part {numbers[at]}"
        chapter_title = _one_line(stated or without_marks(_title(content)) or fallback)
        chapters.append(Chapter(numbers[at], chapter_title, _blocks(content, spelling), omission))
    return Book(title, _one_line(source.author), source.lang, source.cover, chapters)


def _without_ornaments(passages: Iterable[Passage]) -> list[Passage]:
    """A passage with no letter or digit is a scene break. What it opened, the next one opens."""
    found: list[Passage] = []
    ornament = None
    for passage in passages:
        if ornament and passage.omission is not Omission.FURNITURE:
            passage.after_break = True
            passage.opens_file |= ornament.opens_file
            passage.opens = ornament.opens if passage.opens is None else passage.opens
            ornament = None
        if any(map(str.isalnum, passage.text)):
            found.append(passage)
        elif not passage.omission:
            ornament = passage
    return found


def _find_openings(passages: list[Passage], listed: set[str]) -> None:
    """By the contents if they name two chapters or more, or else by headings, or else by files."""
    if sum(passage.opens is not None for passage in passages) >= 2:
        _open_unlisted_files(passages)
        return
    if sum(bool(passage.level) for passage in passages) < 3:
        find_headings(passages, listed)
    levels = Counter(passage.level for passage in passages if passage.level)
    lowest = min((level for level, count in levels.items() if count >= 2), default=None)
    lowest = lowest or max(levels, default=0)
    for before, passage in pairwise([Passage(""), *passages]):
        if passage.level:
            is_title = is_only_a_label(before.text) and before.opens is not None  # "Chapter 3"'s
            opens = level_by_words(passage.text) or (passage.level <= lowest and not is_title)
        else:
            opens = passage.opens_file and levels.total() <= 1
        if opens and passage.opens is None:
            passage.opens = ""


def _open_unlisted_files(passages: list[Passage]) -> None:
    """Such a file goes on with its chapter, unless it opens with a heading of the same rank."""
    rank, has_text = 0, False
    for passage in passages:
        is_new = passage.opens_file and has_text and 0 < passage.level <= rank
        if is_new and passage.opens is None:
            passage.opens = ""
        if passage.opens is not None:
            rank, has_text = passage.level, False
        has_text |= not passage.level


def _title(passages: list[Passage]) -> str:
    first, *rest = passages[:2]
    if not first.level:
        return ""
    is_split = rest and is_only_a_label(first.text) and (rest[0].level or is_a_title(rest[0].text))
    return _heading(f"{first.text}\n{rest[0].text}" if is_split else first.text).rstrip(".")


def _one_line(text: str) -> str:
    words = "".join(c if c.isprintable() else " " for c in text.replace("\xad", "")).split()
    return " ".join(words)[:_LONGEST_TITLE]


def _heading(text: str) -> str:
    """Its lines in one, with a pause after "Chapter 3" and before a subtitle."""
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    joined = lines[0]
    for above, line in pairwise(lines):
        is_joined = closed(above) == above or line[0].islower()
        joined += (" " if is_joined else ". " if is_only_a_label(above) else ", ") + line
    return joined


def _blocks(passages: list[Passage], spelling: Spelling) -> Document:
    blocks = []
    for before, passage in pairwise([Passage("", 1), *passages]):
        is_label = passage.opens is not None and level_by_words(passage.text)
        if passage.level or is_label or passage.text == "I.":
            text = spelling.recased(spelling.plain(_heading(passage.text)))
            # Alone, this numeral would be read as the pronoun.
            text = re.sub(r"^I(?=\.$|\. (?![A-Z]\.))", "1", closed(text))
            blocks.append(Block(text, "heading", passage.after_break))
        else:
            text = spelling.plain(passage.text)
            is_opening = before.level or passage.after_break or passage.opens is not None
            text = spelling.recased(text) if is_opening or text.isupper() else text
            blocks.append(Block(text, "paragraph", passage.after_break))
    return blocks
