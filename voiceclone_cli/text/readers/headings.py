"""Telling a heading by its words, in a book whose markup does not say."""

import re

from voiceclone_cli.text.readers.source import ROMAN, SENTENCE_END, Passage

LONGEST_HEADING = 200  # characters

_PARTS = "part|book|volume|act|partie|livre|tome|parte|libro|livro|teil|buch"
_CHAPTERS = "chapter|chap\\.|stave|canto|letter|scene|chapitre|cap[ií]tulo|capitolo|kapitel"
_NUMBER_WORD = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]+teen(?:th)?|hundred"
    "|(?:twen|thir|for|fif|six|seven|eigh|nine)(?:ty|tieth)|first|second|third|last"
    "|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th"
    "|premi(?:er|ère)|prim(?:er|eir)?[oa]|un[o]?|dos|tres|deux|trois|due|tre"
)
_NUMBER = rf"(?:\d{{1,4}}|{ROMAN}|(?:the )?(?:{_NUMBER_WORD})(?:[ -](?:{_NUMBER_WORD}))*)\b"
# "Chapter one was dull" goes on in lower case, and a heading does not.
_LABEL = re.compile(rf"(?=[A-Z])(?i:(?:({_PARTS})|{_CHAPTERS})\s+{_NUMBER})(?![,'’]| [a-z]|[.:]\d)")
_UNNUMBERED = re.compile(
    r"(?=[A-ZÉ])(?i:pr[oó]logue?o?|[eé]p[ií]logue?o?|pr[eé]face|foreword|afterword|introduction"
    r"|conclusion|appendix(?: \w{1,3})?)(?:\.?$|[:\n])"
)
_NUMBERED = re.compile(rf"(?:\d{{1,3}}|{ROMAN})(?:\.?$|\.?\n|\.\s+[^a-z]+$)")
_ONLY_A_LABEL = re.compile(rf"(?i:(?:(?:{_PARTS}|{_CHAPTERS})\s+)?{_NUMBER})[.:]?")


def is_only_a_label(text: str) -> bool:
    """Such as "Chapter 3" or "IV.", which a title may follow."""
    return bool(_ONLY_A_LABEL.fullmatch(text))


def level_by_words(text: str) -> int:
    """1 for the heading of a part, 2 for that of a chapter, and 0 for anything else."""
    if len(text) > LONGEST_HEADING:
        return 0
    if label := _LABEL.match(text):
        return 1 if label[1] else 2
    return 2 if _UNNUMBERED.match(text) else 0


def find_headings(passages: list[Passage], listed: set[str]) -> None:
    """Give a level to plain passages that are headings. `listed` has the contents' `key`s.

    The surest sign that the book shows at least twice is used, since the weaker ones would also
    take a verse's number or a signature for a heading.
    """
    short = [p for p in passages if not p.level and len(p.text) <= LONGEST_HEADING]
    found = [p for p in short if level_by_words(p.text) or key(p.text) in listed]
    if sum(bool(_LABEL.match(p.text)) or key(p.text) in listed for p in found) < 2:
        numbered = [p for p in short if _NUMBERED.match(p.text)]
        in_capitals = [p for p in short if _is_in_capitals(p.text)]
        found += next((kind for kind in (numbered, in_capitals) if len(kind) >= 2), [])
    for passage in found:
        passage.level = level_by_words(passage.text) or 2


def key(text: str) -> str:
    """Equal for a heading and its entry in the contents, once that is without its page number."""
    return re.sub(r"[\W_]+", "", text).casefold()


def is_a_title(text: str) -> bool:
    """Whether a paragraph that follows a bare "Chapter 3" is that chapter's title."""
    is_short = len(text) <= 60 and text[0].isalnum() and text[-1].isalnum()
    return _is_in_capitals(text) or (is_short and not SENTENCE_END.search(text))


def _is_in_capitals(text: str) -> bool:
    is_cry = text[-1] in "!?,:" or not text[0].isalnum()
    return text.isupper() and 3 < len(text) <= LONGEST_HEADING and not is_cry
