"""Cutting a long text into chunks that a model can speak in one breath."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import pairwise, product

# The list is Supertonic's, so that its own runtimes and ours pause at the same places.
_ABBREVIATIONS = "Mr|Mrs|Ms|Dr|Prof|Sr|Jr|Ph.D|etc|e.g|i.e|vs|Inc|Ltd|Co|Corp|St|Ave|Blvd"
_NOT_ABBREVIATED = "".join(rf"(?<!{re.escape(word)}\.)" for word in _ABBREVIATIONS.split("|"))
_NOT_AN_INITIAL = r"(?<!\b[A-Z]\.)"
_SENTENCE_GAP = re.compile(rf"(?<=[.!?]){_NOT_AN_INITIAL}{_NOT_ABBREVIATED}\s+")
_SHORTEST_OPENING = 24  # characters; fewer are spoken badly
_CONJUNCTION = re.compile(
    r"\s(?=(?:but|because|although|while|when|which|until|and (?:I|he|she|it|we|they|then))\s)"
)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")

# Where a sentence that is too long may be cut, best first. The cut follows the match.
_PAUSES = (
    re.compile(r"""[。！？।؟…][」』）”’"')]*|[.!?][”’"')]+\s"""),
    re.compile(r"""[,;:،][”’"')]*\s|[，、；：—]|\s[-–]\s"""),
    re.compile(r"\s"),
)


MayCut = Callable[[str, int], bool]  # whether a text can be cut at that position


def _anywhere(text: str, at: int) -> bool:
    return True


def split_text(text: str, most: int, may_cut: MayCut = _anywhere) -> list[str]:
    """Pack whole sentences into chunks of at most `most` characters, never across paragraphs."""
    chunks = []
    for paragraph in _BLANK_LINE.split(text):
        chunk = ""
        for sentence in split_sentences(paragraph, may_cut if len(paragraph) > most else _anywhere):
            if chunk and len(chunk) + 1 + len(sentence) <= most:
                chunk += f" {sentence}"
                continue
            chunks.append(chunk)
            chunk = sentence
            if len(sentence) > most:
                chunks += _pieces(sentence, most, may_cut)
                chunk = ""
        chunks.append(chunk)
    return [chunk for chunk in chunks if chunk]


def split_sentences(paragraph: str, may_cut: MayCut = _anywhere) -> list[str]:
    text = paragraph.strip()
    starts = [gap.end() for gap in _SENTENCE_GAP.finditer(text) if may_cut(text, gap.end())]
    return [text[start:end].rstrip() for start, end in pairwise([0, *starts, len(text)])]


def split_opening(paragraph: str, by_clause: bool, may_cut: MayCut) -> tuple[str, str]:
    """Split off a short opening, which can play while the rest (perhaps empty) is synthesised.

    The opening is a short paragraph whole, or else the first sentence. With `by_clause`, a long
    first sentence is cut at a clause.
    """

    def first(pattern: re.Pattern[str]) -> int:
        gaps = (gap.end() for gap in pattern.finditer(paragraph, _SHORTEST_OPENING))
        return next((at for at in gaps if may_cut(paragraph, at)), length)

    cut = length = len(paragraph)
    if length >= 5 * _SHORTEST_OPENING:
        cut, pause, conjunction = map(first, (_SENTENCE_GAP, _PAUSES[1], _CONJUNCTION))
        for clause, share in ((pause, 5), (conjunction, 3)):
            is_long = cut > min(length // share, 4 * _SHORTEST_OPENING)
            if by_clause and is_long and clause + _SHORTEST_OPENING < cut:
                cut = clause
    return paragraph[:cut].rstrip(), paragraph[cut:]


def _pieces(sentence: str, most: int, may_cut: MayCut) -> Iterator[str]:
    start = 0
    while (left := len(sentence) - start) > most:
        even = left // math.ceil(left / most)  # so that the last piece is not a stray word
        end = start + _best_cut(sentence[start : start + 2 * most], most, even, may_cut)
        yield sentence[start:end].strip()
        start = end
    yield sentence[start:].strip()


def _best_cut(text: str, most: int, even: int, may_cut: MayCut) -> int:
    window = text[:most]
    for is_allowed, pause in product((may_cut, _anywhere), _PAUSES):
        cuts = [match.end() for match in pause.finditer(window) if match.end() > even // 4]
        for cut in sorted(cuts, key=lambda cut: abs(cut - even)):
            if is_allowed(text, cut):
                return cut
    # No pause at all: cut anywhere but between a letter and its accent.
    for cut in range(min(even, len(window) - 1), 0, -1):
        if not unicodedata.category(window[cut]).startswith("M"):
            return cut
    return even
