"""Finding, by their words, the parts of a book that a narrator passes over."""

import re
from itertools import accumulate, groupby, pairwise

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
NOTES_TITLE = re.compile(r"(?:foot|end)? ?notes?|notas", re.I)
_TITLES: dict[Omission | None, re.Pattern[str]] = {
    Omission.CONTENTS: _CONTENTS,
    Omission.NOTES: NOTES_TITLE,
}
_NOTE = re.compile(r"\[Footnote\b")
_NUMBERED_NOTE = re.compile(r"\[\d{1,4}\] ")
_PICTURE = re.compile(r"\[Illustration\b")
_PAGE_NUMBER = re.compile(r"(?:[\s.…,]+\d{1,4}|(?:\s\s|[.…] ?)+[ivxlc]+)\.?$")
# A word in lower case, perhaps a number, a date or a name, and a full stop.
_ENDS_AS_A_SENTENCE = re.compile(
    r"""\b[a-z]+(?: \d+|(?: \w+){0,2},? \d{4}|(?: [A-Z]\w+){0,3})[.!?…]+["”’']?$"""
)
_INDEX_ENTRY = re.compile(r", \d{1,3}(?:[-–]\d+)? ?(?:n|ff?)?[.;,]?$", re.M)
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
        passage.omission = passage.omission or omission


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
            text = " ".join(p.text for p in passages[at : at + length])
            if (is_note or text.rstrip(".").endswith("]")) and _is_all_in_brackets(text):
                _omit(passages[at : at + length], Omission.NOTES if is_note else Omission.PICTURES)


def _is_all_in_brackets(text: str) -> bool:
    depths = accumulate((c == "[") - (c == "]") for c in text)
    return all(depth > 0 for c, depth in zip(text, depths, strict=True) if c.isalnum())


def _numbered_notes(passages: list[Passage]) -> None:
    """Paragraphs that begin with "[1] " are notes, unless they are a list that a colon leads to.

    Nor are they where most of the text is numbered so, as a court's judgment is.
    """
    notes, is_list = [], False
    for passage in passages:
        if not _NUMBERED_NOTE.match(passage.text):
            is_list = passage.text.endswith(":") and not NOTES_TITLE.fullmatch(passage.text[:-1])
        elif not is_list:
            notes.append(passage)
    if 2 * sum(len(note.text) for note in notes) < sum(len(p.text) for p in passages):
        _omit(notes, Omission.NOTES)


def _contents(passages: list[Passage]) -> None:
    last_seen = {key(p.text): at for at, p in enumerate(passages) if len(p.text) <= _LONGEST_ENTRY}
    for at, passage in enumerate(passages):
        if _CONTENTS.fullmatch(passage.text.partition("\n")[0].strip(" .:")):
            end = _end_of_contents(passages, at, last_seen)
            if _points_to_the_book(passages[at:end], end, last_seen):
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
        return bool(is_named or is_caption or _has_page_number(line) or _ITEM.match(line))

    for at in range(start + 1, len(passages)):
        passage, lines = passages[at], passages[at].text.split("\n")
        is_heading = passage.opens is not None or (passage.level and not passage.is_link)
        if is_heading or (entries and _begin_alike(entries[0], lines[0])):
            break
        is_short = max(map(len, lines)) <= _LONGEST_ENTRY
        # An entry may be wrapped over three lines, but a line of prose may also end in a number.
        is_wrapped_prose = _is_prose(passage) and not is_entry(lines[0], at)
        is_listed = 3 * sum(is_entry(line, at) for line in lines) >= len(lines)
        if passage.is_link or (is_short and is_listed and not is_wrapped_prose):
            is_numbered = passage.is_link or _entry_key(lines[-1]) != key(lines[-1])
            is_named_later = last_seen.get(key(passage.text), 0) > at
            may_be_heading = len(lines) <= 2 and not (is_numbered or is_named_later)
            if may_be_heading and any(map(_is_prose, passages[at + 1 : at + 2])):
                break
            end, entries = at + 1, entries + lines
        elif at - end >= 2 or _is_prose(passage):  # two odd lines may be heads of columns
            break
    return end


def _points_to_the_book(listing: list[Passage], end: int, last_seen: dict[str, int]) -> bool:
    """Whether a title and what is below it are a table, and not a chapter about a box's contents.

    A table has more lines that lead somewhere than sentences that do not.
    """
    has_captions = "illustrations" in listing[0].text[:30].lower()
    later = "\n".join(name for name, at in last_seen.items() if at >= end) + "\n"
    lines = [(line, p.is_link) for p in listing for line in p.text.split("\n")][1:]
    balance = 0
    for line, is_link in lines:
        if _ITEM.match(line):  # its heading may be numbered otherwise: "Chapter I" for "1."
            is_named = f"{_entry_key(line.partition(' ')[2])}\n" in later
        else:
            is_named = last_seen.get(_entry_key(line), 0) >= end
        if is_named or is_link or level_by_words(line) or _has_page_number(line):
            balance += 1
        else:
            balance += -1 if _ENDS_AS_A_SENTENCE.search(line) else has_captions
    return balance > 0


def _has_page_number(line: str) -> bool:
    """The number of "She was 12." is none."""
    return bool(_PAGE_NUMBER.search(line[-12:]) and not _ENDS_AS_A_SENTENCE.search(line[-60:]))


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
    is_entry = text.isupper() or level_by_words(text) or _has_page_number(text)
    is_sentence = len(text) > 60 or text[0] in "\"“‘'"
    return is_sentence and not is_entry and not passage.level and bool(SENTENCE_END.search(text))


def _index(passages: list[Passage]) -> None:
    """A chapter of that name counts only if it is mostly links, or lines that end in a page."""
    for at, heading in enumerate(passages):
        if key(heading.text[:20]) == "index":
            section, entries = [heading], 0
            for passage in passages[at + 1 :]:
                is_entry = passage.is_link or bool(_INDEX_ENTRY.search(passage.text))
                is_heading = passage.level or passage.opens is not None
                if len(passage.text) > 1 and (
                    is_heading or (level_by_words(passage.text) and not is_entry)
                ):
                    break
                section.append(passage)
                entries += is_entry
            if 2 * entries > len(section):
                while _is_prose(section[-1]) and not re.search(r", \d", section[-1].text):
                    section.pop()
                _omit(section, Omission.INDEX)
