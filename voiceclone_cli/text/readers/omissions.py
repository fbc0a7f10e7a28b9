"""Finding, by their words, the parts of a book that a narrator passes over."""

import re
from itertools import groupby, pairwise

from voiceclone_cli.text.readers.headings import key, level_by_words
from voiceclone_cli.text.readers.source import SENTENCE_END, Omission, Passage

_GUTENBERG_START = re.compile(
    r"^\W*(?:START OF (?:THE|THIS) PROJECT GUTENBERG|END\W*THE SMALL PRINT)", re.I | re.M
)
_GUTENBERG_END = re.compile(r"\W*END OF (?:THE |THIS )?PROJECT GUTENBERG", re.I)
_CONTENTS = re.compile(
    r"(?:the |table of )?contents(?: of .{1,20})?|(?:list of )?illustrations|table des matières"
    r"|sommaire|[ií]ndice(?: general)?|contenidos?|sum[aá]rio|sommario|inhalt(?:sverzeichnis)?",
    re.I,
)
_NOTES = re.compile(r"(?:foot|end)? ?notes?|notas|note", re.I)
_NOTE = re.compile(r"\[Footnote\b|\[\d{1,4}\] ")
_PICTURE = re.compile(r"\[Illustration\b")
_PAGE_NUMBER = re.compile(r"(?:[\s.…,]+\d{1,4}|(?:\s\s|[.…] ?)+[ivxlc]+)\.?$")
_LONGEST_ENTRY = 160  # characters
_LONGEST_BRACKET = 12  # passages; past that, its closing bracket is taken to be missing


def find_omissions(passages: list[Passage]) -> None:
    """Give an `omission` to those that their markup gave none."""
    _gutenberg(passages)
    _bracketed(_kept(passages))
    _contents(_kept(passages))
    _index(_kept(passages))
    flow = [p for p in passages if p.omission is not Omission.FURNITURE]
    for heading, below in pairwise(flow):
        if below.omission is Omission.NOTES and _NOTES.fullmatch(heading.text.strip(" .:")):
            heading.omission = Omission.NOTES


def listed_titles(passages: list[Passage]) -> set[str]:
    """The `key` of each line of the printed contents."""
    entries = (p.text for p in passages if p.omission is Omission.CONTENTS)
    return {_entry_key(line) for text in entries for line in text.split("\n")} - {""}


def _kept(passages: list[Passage]) -> list[Passage]:
    return [passage for passage in passages if not passage.omission]


def _omit(passages: list[Passage], omission: Omission) -> None:
    for passage in passages:
        passage.omission = omission


def _gutenberg(passages: list[Passage]) -> None:
    """Several books may be joined in one file, so a notice ends where the next book starts."""
    since: int | None = 0  # where the notice that is open began
    has_ended = False
    for at, passage in enumerate(passages):
        if _GUTENBERG_START.search(passage.text):
            _omit(passages[at if since is None else since : at + 1], Omission.LICENCE)
            since, has_ended = None, False
        elif not has_ended and _GUTENBERG_END.match(passage.text):
            since, has_ended = at, True
    if has_ended:
        _omit(passages[since:], Omission.LICENCE)


def _bracketed(passages: list[Passage]) -> None:
    """Gutenberg's "[Illustration: ...]" and "[Footnote 1: ...]" may run over several paragraphs."""
    for at, passage in enumerate(passages):
        if (is_note := _NOTE.match(passage.text)) or _PICTURE.match(passage.text):
            depth, length = 0, 1
            for count, later in enumerate(passages[at : at + _LONGEST_BRACKET], 1):
                if (depth := depth + later.text.count("[") - later.text.count("]")) <= 0:
                    length = count
                    break
            if is_note or passages[at + length - 1].text.rstrip(".").endswith("]"):
                _omit(passages[at : at + length], Omission.NOTES if is_note else Omission.PICTURES)


def _contents(passages: list[Passage]) -> None:
    last_seen = {key(p.text): at for at, p in enumerate(passages) if len(p.text) <= _LONGEST_ENTRY}
    for at, passage in enumerate(passages):
        title, *entries = passage.text.split("\n")
        if _CONTENTS.fullmatch(title.strip(" .:")):
            end = _end_of_contents(passages, at + 1, entries, last_seen)
            # A heading alone stood over a list that its markup has already left out.
            if entries or end > at + 1 or at + 1 == len(passages) or passages[at + 1].level:
                _omit(passages[at:end], Omission.CONTENTS)
    for is_link, group in groupby(passages, lambda p: p.is_link and not p.level):
        if is_link and len(run := list(group)) >= 3:
            _omit(run, Omission.CONTENTS)


def _end_of_contents(
    passages: list[Passage], start: int, entries: list[str], last_seen: dict[str, int]
) -> int:
    """The index of the first passage after the entries that begin at `start`."""

    def is_entry(line: str, at: int) -> bool:
        is_named = last_seen.get(_entry_key(line), 0) > at or level_by_words(line)
        return bool(is_named or _PAGE_NUMBER.search(line) or re.match(r"[\dIVXL]+[. ]", line))

    end = start
    for at in range(start, len(passages)):
        passage, lines = passages[at], passages[at].text.split("\n")
        # The book's first heading looks like an entry, but nothing later has its words.
        is_last_of_its_name = last_seen.get(key(passage.text)) == at
        is_listed = any(_entry_key(entry).startswith(key(lines[0])) for entry in entries)
        is_heading = passage.opens is not None or (passage.level and not passage.is_link)
        if is_heading or (is_listed and (is_last_of_its_name or _precedes_prose(passages, at))):
            break
        is_short = max(map(len, lines)) <= _LONGEST_ENTRY
        if passage.is_link or (is_short and 3 * sum(is_entry(s, at) for s in lines) >= len(lines)):
            if not (level_by_words(passage.text) and _precedes_prose(passages, at)):
                end = at + 1
            entries = entries + lines
        elif at - end >= 2 or _is_prose(passage):  # two odd lines may be heads of columns
            break
    return end


def _entry_key(line: str) -> str:
    return key(
        line if level_by_words(line) and len(line.split()) == 2 else _PAGE_NUMBER.sub("", line)
    )


def _is_prose(passage: Passage) -> bool:
    text = passage.text
    is_entry = text.isupper() or level_by_words(text) or _PAGE_NUMBER.search(text[-12:])
    return not is_entry and not passage.level and bool(SENTENCE_END.search(text))


def _precedes_prose(passages: list[Passage], at: int) -> bool:
    return any(map(_is_prose, passages[at + 1 : at + 2]))


def _index(passages: list[Passage]) -> None:
    """A chapter of that name counts only if it is mostly page numbers or links."""
    for at, heading in enumerate(passages):
        if key(heading.text[:20]) == "index":
            section = [heading]
            for passage in passages[at + 1 :]:
                if len(passage.text) > 1 and (passage.level or passage.opens is not None):
                    break
                section.append(passage)
            if 2 * sum(p.is_link or bool(re.search(r", \d", p.text)) for p in section) > len(
                section
            ):
                _omit(section, Omission.INDEX)
