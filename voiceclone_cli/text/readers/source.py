"""What every reader of books gives: a file's passages in reading order, with what it says of them.

`chapters.py` makes a book of them, in the same way for every format.
"""

import re
from dataclasses import dataclass, field
from enum import StrEnum

from voiceclone_cli.base.errors import InputError

# In Search of Lost Time, the longest novel in print, has 9.6 million characters.
MOST_CHARACTERS = 16_000_000
MOST_FILE_BYTES = 2**30  # pictures are nearly all of a large book
MOST_MARKUP_BYTES = 2**26  # of HTML or XML, unpacked
MOST_TAGS = 4_000_000

ROMAN = r"(?=[IVXLC])C{0,3}(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})(?<=[IVXLC])"  # never empty
NOTE_MARK = re.compile(r"[\[(]?(?:\d{1,4}(?:[,–-] ?\d{1,4})*|[A-Za-z]|[ivx]+|[*†‡§¶]+)[\])]?\.?")
SENTENCE_END = re.compile(r"""[.!?:…。！？।]["”’'»)\]_*]*$""")

# What a power may follow. In a book, a raised number after anything else is a note mark.
_BASE = re.compile(r"(?:(?<![\w'’])(?:\d{1,3}|[A-HJ-Za-z]|[ckm]m|ft|mc)|\([^()]*[+−][^()]*\))$")
_RAISED = str.maketrans("0123456789-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻⁻")


class Omission(StrEnum):
    """Why a passage is not read, in words that can head a list of them."""

    CONTENTS = "Table of contents"
    INDEX = "Index"
    NOTES = "Footnotes and endnotes"
    FURNITURE = "Page numbers, running heads and note marks"
    PICTURES = "Descriptions of pictures"
    LICENCE = "Project Gutenberg's notice and licence"
    OUTSIDE = "Outside the reading order"


@dataclass(slots=True)
class Passage:
    """A paragraph, a heading, a stanza or a table's row."""

    text: str  # it may have several lines
    level: int = 0  # of a heading: 1 is the highest
    after_break: bool = False  # it follows a scene break
    opens: str | None = None  # the title of the chapter that the contents say begins here
    opens_file: bool = False
    is_link: bool = False  # most of it links to another place in the book
    omission: Omission | None = None


@dataclass
class Source:
    passages: list[Passage] = field(default_factory=list)
    title: str = ""
    author: str = ""
    lang: str = ""
    cover: bytes | None = None  # a picture, in the format that the book has it in


def check_length(characters: int, origin: object) -> None:
    if characters > MOST_CHARACTERS:
        raise InputError(
            f"{origin} has more than {MOST_CHARACTERS:,} characters, which is the limit. Split it"
            " into volumes."
        )


def check_tags(count: int, origin: object) -> None:
    if count > MOST_TAGS:
        raise InputError(
            f"{origin} has more than {MOST_TAGS:,} tags, which is the limit. Split it into volumes."
        )


def as_superscript(raised: str, before: str, after: str = "") -> str | None:
    """Raised text as it is read: "²" after "m", and "st" after "1". None for a note mark."""
    mark, before = raised.strip(), before[-20:]
    if mark.isdigit() and re.match(r"[/⁄](?:\d|$)", after) and not before[-1:].isalpha():
        return f" {mark}"  # a numerator, which may follow a whole number
    if re.fullmatch(r"[-−–]?[0-9]+", mark) and _BASE.search(before):
        return raised.translate(_RAISED)
    is_ending = mark.isalpha() and before[-1:].isalnum()
    return raised if is_ending or not NOTE_MARK.fullmatch(mark) else None
