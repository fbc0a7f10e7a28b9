"""Finding, by their words, the parts of a book that a narrator passes over."""

import re
from itertools import groupby, pairwise

from voiceclone_cli.text.readers.headings import key, level_by_words
from voiceclone_cli.text.readers.source import SENTENCE_END, Omission, Passage

_GUTENBERG_START = re.compile(
    r"^\W*(?:START OF (?:THE|THIS) PROJECT GUTENBERG|END\W*THE SMALL PRINT)", re.I | re.M
)
_GUTENBERG_END = re.compile(r"\W*END OF (?:THE |THIS )?PROJECT GUTENBERG", re.I)
_GUTENBERG_CREDIT = re.compile(
    r"(?:This \w+ was )?(?:Produced|Transcribed|E-?text prepared) ", re.I
)
_CONTENTS = re.compile(
    r"(?:the |table of )?contents(?: of .{1,20})?|(?:list of )?illustrations|table des matières"
    r"|sommaire|[ií]ndice(?: general)?|contenidos?|sum[aá]rio|sommario|inhalt(?:sverzeichnis)?",
    re.I,
)
_TITLES: dict[Omission | None, re.Pattern[str]] = {
    Omission.CONTENTS: _CONTENTS,
    Omission.NOTES: re.compile(r"(?:foot|end)? ?notes?|notas", re.I),
}
_NOTE = re.compile(r"\[Footnote\b")
_NUMBERED_NOTE = re.compile(r"\[\d{1,4}\] ")
_PICTURE = re.compile(r"\[Illustration\b")
_PAGE_NUMBER = re.compile(r"(?:[\s.…,]+\d{1,4}|(?:\s\s|[.…] ?)+[ivxlc]+)\.?$")
_ITEM = re.compile(r"\d+(?:\.\d+)*\.? [A-Z]|[IVXL]+\. ")
_LONGEST_ENTRY = 160  # characters
_LONGEST_BRACKET = 12  # passages; past that, its closing bracket is taken to be missing


def find_omissions(passages: list[Passage]) -> None:
    """Give an `omission` to those that their markup gave none."""
    _gutenberg(passages)
    _bracketed(_kept(passages))
    _numbered_notes(_kept(passages))
    _contents(_kept(passages))
    _index(_kept(passages))
    flow = [p for p in passages if p.omission is not Omission.FURNITURE]
    for heading, below in pairwise(flow):
        title = _TITLES.get(below.omission)
        if title and title.fullmatch(heading.text.strip(" .:")):
            heading.omission = heading.omission or below.omission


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
            credit = any(_GUTENBERG_CREDIT.match(p.text) for p in passages[at + 1 : at + 2])
            _omit(passages[at if since is None else since : at + 1 + credit], Omission.LICENCE)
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


def _numbered_notes(passages: list[Passage]) -> None:
    """Where most of the text begins with "[1] ", as a court's judgment does, those are no notes."""
    notes = [passage for passage in passages if _NUMBERED_NOTE.match(passage.text)]
    if 2 * sum(len(note.text) for note in notes) < sum(len(p.text) for p in passages):
        _omit(notes, Omission.NOTES)


def _contents(passages: list[Passage]) -> None:
    last_seen = {key(p.text): at for at, p in enumerate(passages) if len(p.text) <= _LONGEST_ENTRY}
    for at, passage in enumerate(passages):
        title, *entries = passage.text.split("\n")
        if _CONTENTS.fullmatch(title.strip(" .:")):
            end = _end_of_contents(passages, at, last_seen)
            if entries or end > at + 1:
                _omit(passages[at:end], Omission.CONTENTS)
    for is_link, group in groupby(passages, lambda p: p.is_link and not p.level):
        run = list(group)
        # A chapter's number, title and subtitle may each link back to the contents.
        if is_link and len(run) >= (3 if run[0].opens is None else 5):
            _omit(run, Omission.CONTENTS)


def _end_of_contents(passages: list[Passage], start: int, last_seen: dict[str, int]) -> int:
    """The index of the first passage after the list whose title is at `start`.

    The book's first heading looks like one more entry, but it repeats one or stands over prose.
    """
    title, *entries = passages[start].text.split("\n")
    has_captions, end = "illustrations" in title.lower(), start + 1

    def is_entry(line: str, at: int) -> bool:
        is_named = last_seen.get(_entry_key(line), 0) > at or level_by_words(line)
        is_caption = has_captions and len(line) <= 60
        return bool(is_named or is_caption or _PAGE_NUMBER.search(line) or _ITEM.match(line))

    for at in range(start + 1, len(passages)):
        passage, lines = passages[at], passages[at].text.split("\n")
        is_heading = passage.opens is not None or (passage.level and not passage.is_link)
        if is_heading or (entries and _begin_alike(entries[0], lines[0])):
            break
        is_short = max(map(len, lines)) <= _LONGEST_ENTRY
        if passage.is_link or (is_short and 3 * sum(is_entry(s, at) for s in lines) >= len(lines)):
            is_numbered = passage.is_link or _entry_key(lines[-1]) != key(lines[-1])
            is_named_later = last_seen.get(key(passage.text), 0) > at
            may_be_heading = len(lines) <= 2 and not (is_numbered or is_named_later)
            if may_be_heading and any(map(_is_prose, passages[at + 1 : at + 2])):
                break
            end, entries = at + 1, entries + lines
        elif at - end >= 2 or _is_prose(passage):  # two odd lines may be heads of columns
            break
    return end


def _begin_alike(one: str, other: str) -> bool:
    """Whether the words of the shorter line begin the longer."""
    words = [re.findall(r"\w+", line.casefold()) for line in (one, other)]
    return all(words) and all(a == b for a, b in zip(*words, strict=False))


def _entry_key(line: str) -> str:
    return key(
        line if level_by_words(line) and len(line.split()) == 2 else _PAGE_NUMBER.sub("", line)
    )


def _is_prose(passage: Passage) -> bool:
    text = passage.text
    is_entry = text.isupper() or level_by_words(text) or _PAGE_NUMBER.search(text[-12:])
    is_sentence = len(text) > 60 or text[0] in "\"“‘'"
    return is_sentence and not is_entry and not passage.level and bool(SENTENCE_END.search(text))


def _index(passages: list[Passage]) -> None:
    """A chapter of that name counts only if it is mostly page numbers or links."""
    for at, heading in enumerate(passages):
        if key(heading.text[:20]) == "index":
            section = [heading]
            for passage in passages[at + 1 :]:
                if len(passage.text) > 1 and (passage.level or passage.opens is not None):
                    break
                section.append(passage)
            entries = [p for p in section if p.is_link or re.search(r", \d", p.text)]
            if 2 * len(entries) > len(section):
                _omit(section, Omission.INDEX)
