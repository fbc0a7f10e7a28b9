"""Cutting a long text into chunks that a model can speak in one breath."""

import math
import re
import unicodedata
from collections.abc import Iterator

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


def split_text(text: str, most: int) -> list[str]:
    """Pack whole sentences into chunks of at most `most` characters, never across paragraphs."""
    chunks = []
    for paragraph in _BLANK_LINE.split(text):
        chunk = ""
        for sentence in split_sentences(paragraph):
            if chunk and len(chunk) + 1 + len(sentence) <= most:
                chunk += f" {sentence}"
                continue
            chunks.append(chunk)
            chunk = sentence
            if len(sentence) > most:
                chunks += _pieces(sentence, most)
                chunk = ""
        chunks.append(chunk)
    return [chunk for chunk in chunks if chunk]


def split_sentences(paragraph: str) -> list[str]:
    return _SENTENCE_GAP.split(paragraph.strip())


def split_opening(text: str, by_clause: bool) -> tuple[str, str]:
    """A short start that can be heard while the rest is made, and that rest, which may be empty.

    The start is a short paragraph, or else a sentence. With `by_clause`, a sentence that is much
    of its paragraph is cut too.
    """
    paragraph = _BLANK_LINE.split(text := text.strip(), maxsplit=1)[0]
    cut = length = len(paragraph)
    if length >= 5 * _SHORTEST_OPENING:
        cut, pause, conjunction = (
            gap.end() if (gap := pattern.search(paragraph, _SHORTEST_OPENING)) else length
            for pattern in (_SENTENCE_GAP, _PAUSES[1], _CONJUNCTION)
        )
        for clause, share in ((pause, 5), (conjunction, 3)):
            is_long = cut > min(length // share, 4 * _SHORTEST_OPENING)
            if by_clause and is_long and clause + _SHORTEST_OPENING < cut:
                cut = clause
    return text[:cut].rstrip(), text[cut:]


def starts_a_paragraph(text: str) -> bool:
    return not text.strip() or bool(_BLANK_LINE.match(text))


def _pieces(sentence: str, most: int) -> Iterator[str]:
    start = 0
    while (left := len(sentence) - start) > most:
        even = left // math.ceil(left / most)  # so that the last piece is not a stray word
        end = start + _best_cut(sentence[start : start + most], even)
        yield sentence[start:end].strip()
        start = end
    yield sentence[start:].strip()


def _best_cut(window: str, even: int) -> int:
    for pause in _PAUSES:
        cuts = [match.end() for match in pause.finditer(window) if match.end() > even // 4]
        if cuts:
            return min(cuts, key=lambda cut: abs(cut - even))
    # No pause at all: cut anywhere but between a letter and its accent.
    for cut in range(min(even, len(window) - 1), 0, -1):
        if not unicodedata.category(window[cut]).startswith("M"):
            return cut
    return even
