"""From lines on pages to paragraphs, without the pages' heads, numbers and footnotes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise, zip_longest
from typing import NamedTuple
from unicodedata import normalize

from voiceclone_cli.text.citations import without_citations
from voiceclone_cli.text.readers.headings import is_only_a_label, key, level_by_words
from voiceclone_cli.text.readers.source import ROMAN, SENTENCE_END, Omission, Passage

_LARGER, _SMALLER = 1.12, 0.93  # of the body's size, for a heading and for a footnote
_APART = 1.3  # of the body's line spacing
_PAGE_NUMBER = re.compile(rf"\W*(?:page )?(?:\d{{1,4}}|{ROMAN})(?: ?(?:of|/) ?\d+)?\W*", re.I)
_OUTER_NUMBER = re.compile(r"^\W*(\d{1,4})(?!\S)|\s(\d{1,4})(?: ?(?:of|/) ?\d+)?[ |\]–-]*$")
_NOTE = re.compile(r"\[?\d{1,3}(?!\d).*[a-z]{2}|[*†‡¹²³⁴⁵⁶⁷⁸⁹]")
_LABEL = re.compile(r"\d+|[*†‡]")
# A note's mark that is not known by its raised type: "It fell.1", "in 1914*" or "it fell [1]".
_LEVEL_MARK = re.compile(r"""(?:(?:[a-zß-ÿ]{3}|\d{4}\b)[.,;:!?”’")]*|.\[)(\d{1,3}\b|[*†‡])""")
_BULLET = re.compile(r"[•◦▪‣●\uf0b7]\s*")
_LEADERS = re.compile(r"(?:\. ?){4}\s*[\divx]+$")


class Line(NamedTuple):
    """Lengths are in points, from the page's lower left corner."""

    text: str
    page: int  # from 0
    left: float
    right: float
    baseline: float
    size: float
    marks: str  # of notes: the raised type that was taken out of `text`


class Bookmark(NamedTuple):
    title: str
    page: int
    top: float  # 0 if it points to the page as a whole


class _Body(NamedTuple):
    """How the running text is set."""

    size: float
    spacing: float
    width: float  # of a full line


def passages_of(pages: list[list[Line]], bookmarks: list[Bookmark]) -> list[Passage]:
    body = _body(pages)
    furniture = _furniture(pages, body)
    text: list[Line] = []
    notes: list[Line] = []
    for page in pages:
        for lines in _columns([line for line in page if line not in furniture]):
            runs_on = bool(notes) and _runs_on(notes[-1], lines[0].page, body)
            cut = _start_of_notes(lines, body, page, runs_on)
            text += _with_drop_caps(lines[:cut], body)
            notes += lines[cut:]
    heads = dict.fromkeys(line.text for line in chain(*pages) if line in furniture)
    return [
        *_paragraphs(text, body, _openings(text, bookmarks)),
        Passage("\n".join(line.text for line in notes), omission=Omission.NOTES),
        Passage("\n".join(heads), omission=Omission.FURNITURE),
    ]


def _body(pages: list[list[Line]]) -> _Body:
    sizes: Counter[float] = Counter()
    for line in chain(*pages):
        sizes[line.size] += len(line.text)
    size = sizes.most_common(1)[0][0]
    lines = [line for line in chain(*pages) if line.size == size]
    steps = [round(a.baseline - b.baseline) for a, b in pairwise(lines) if a.page == b.page]
    # The spacing within paragraphs is the least that is common, even where most have one line.
    counts = Counter(step for step in steps if step > 0.8 * size)
    common = [step for step, count in counts.items() if 5 * count >= max(counts.values())]
    widths = sorted(line.right - line.left for line in lines)
    return _Body(size, min(common, default=1.2 * size), widths[len(widths) * 4 // 5])


def _furniture(pages: list[list[Line]], body: _Body) -> set[Line]:
    """Lines in the margins that recur, or count with the pages, and others at the same height."""
    marginal = [line for page in pages for line in _marginal(page, body)]
    seen = Counter(form for line in marginal for form in _forms(line))
    least = 2 if len(pages) < 8 else 3
    found = {line for line in marginal if any(seen[form] >= least for form in _forms(line))}
    at_height = defaultdict(list)
    for line in marginal:
        at_height[round(line.baseline), line.size].append(line)
    for lines in at_height.values():  # a short chapter's running head appears only once
        if 2 * len(found.intersection(lines)) > len(lines):
            found.update(line for line in lines if not level_by_words(line.text))
    lowest = (min(page, key=lambda line: line.baseline) for page in pages if page)
    return found | {n for n in set(marginal).intersection(lowest) if _PAGE_NUMBER.fullmatch(n.text)}


def _marginal(page: list[Line], body: _Body) -> Iterator[Line]:
    """The one or two rows at the top, and at the foot, that stand apart from the rest."""
    for sign in (1, -1):
        lines = sorted(page, key=lambda line: sign * line.baseline)[:4]
        gaps = [abs(a.baseline - b.baseline) > _APART * body.spacing for a, b in pairwise(lines)]
        count = max((at + 1 for at, gap in enumerate([*gaps, len(page) < 3][:2]) if gap), default=0)
        for line in lines[:count]:
            is_note = sign == 1 and line is not lines[0] and _NOTE.match(line.text)
            if line.size < _LARGER * body.size and not (is_note and len(line.text) > 20):
                yield line


def _forms(line: Line) -> Iterator[tuple[object, ...]]:
    """What a running head shares with its fellows: its words, or a number's lead on the page's."""
    height = round(line.baseline / 4)
    if not SENTENCE_END.search(line.text) or line.text.isupper():
        yield height, key(line.text)
    if not is_only_a_label(line.text) or line.text.isdigit():  # "Chapter 3" may be on page 3
        for first, last in _OUTER_NUMBER.findall(line.text):
            yield height, int(first or last) - line.page


def _columns(lines: list[Line]) -> Iterator[list[Line]]:
    """A column ends where the text goes back up the page."""
    rises = (at for at in range(1, len(lines)) if lines[at].baseline > lines[at - 1].baseline + 100)
    return (lines[start:end] for start, end in pairwise([0, *rises, len(lines)]) if end)


def _runs_on(note: Line, page: int, body: _Body) -> bool:
    """Whether the last line of the notes so far breaks off, to go on at the foot of `page`."""
    is_full = note.right - note.left > 0.8 * body.width
    return is_full and note.page + 1 >= page and not SENTENCE_END.search(note.text)


def _start_of_notes(lines: list[Line], body: _Body, page: list[Line], runs_on: bool) -> int:
    """Footnotes are the small lines that end a column, from the first that a mark refers to.

    Without a mark on the `page`, "2 eggs" is no note. The rest of one that `runs_on` needs none.
    """
    start = len(lines)
    while start and lines[start - 1].size < _SMALLER * body.size:
        start -= 1
    if start in (0, len(lines)):
        return len(lines)
    labelled = {  # of two lines that begin with one number, the lower is the note
        _LABEL.findall(normalize("NFKC", line.text))[0]: at
        for at, line in enumerate(lines[start:], start)
        if _NOTE.match(line.text)
    }
    marked = (labelled[mark] for line in page for mark in _marks(line) if mark in labelled)
    return start if runs_on else min(marked, default=len(lines))


def _marks(line: Line) -> list[str]:
    return _LABEL.findall(line.marks) + _LEVEL_MARK.findall(normalize("NFKC", line.text))


def _with_drop_caps(lines: list[Line], body: _Body) -> Iterator[Line]:
    """A large letter that stands beside the next line is that line's first."""
    initial = None
    for line, below in zip_longest(lines, lines[1:]):
        is_letter = len(line.text.strip("\"“‘'")) == 1 and line.size > 1.5 * body.size
        if is_letter and below and below.left >= line.right - 2 and below.baseline >= line.baseline:
            initial = line
        else:
            yield line._replace(text=initial.text + line.text) if initial else line
            initial = None


def _openings(lines: list[Line], bookmarks: list[Bookmark]) -> dict[Line, str]:
    """A bookmark's line is the first that its title begins with, or else the first below it."""
    by_page = defaultdict(list)
    for line in lines:
        by_page[line.page].append(line)
    openings: dict[Line, str] = {}
    for title, page, top in bookmarks:
        on_page = by_page[page] or by_page[page + 1]
        below = [line for line in on_page if not top or line.baseline < top + 1]
        below = below or by_page[page + 1]
        named = (at for at, line in enumerate(below) if _names(title, line.text))
        if below:
            at = next(named, 0)
            at -= at > 0 and is_only_a_label(below[at - 1].text)
            openings[below[at]] = title
    return openings


def _names(title: str, line: str) -> bool:
    wanted, found = key(title), key(line)
    return len(found) > 3 and (wanted.startswith(found) or found.lstrip("0123456789") == wanted)


def _paragraphs(lines: list[Line], body: _Body, openings: dict[Line, str]) -> Iterator[Passage]:
    lefts = defaultdict(list)
    for line in lines:
        lefts[line.page].append(line.left)
    margins = {page: min(found) for page, found in lefts.items()}
    groups: list[list[Line]] = []
    for above, line in zip([None, *lines], lines, strict=False):
        if not above or line in openings or _begins_paragraph(above, line, body, margins):
            groups.append([])
        groups[-1].append(line)
    ranks = sorted({round(g[0].size) for g in groups if _is_heading(g, body)}, reverse=True)
    for group in groups:
        is_heading = _is_heading(group, body)
        text = without_citations("\n".join(line.text for line in group))
        if is_heading and not is_only_a_label(group[0].text):  # its lines are only wrapped
            text = text.replace("-\n", "").replace("\n", " ")
        level = 1 + ranks.index(round(group[0].size)) if is_heading else 0
        omission = Omission.CONTENTS if _LEADERS.search(text) else None
        yield Passage(_BULLET.sub("", text), level, opens=openings.get(group[0]), omission=omission)


def _is_heading(lines: list[Line], body: _Body) -> bool:
    return lines[0].size >= _LARGER * body.size and len(lines) <= 4


def _begins_paragraph(above: Line, line: Line, body: _Body, margins: dict[int, float]) -> bool:
    larger = max(above.size, line.size)
    if larger >= _LARGER * body.size and abs(above.size - line.size) > 0.5:
        return True
    if _BULLET.match(line.text) or _LEADERS.search(above.text):
        return True
    is_closed = bool(SENTENCE_END.search(above.text) or re.search('—[”’"]$', above.text))
    if not is_closed and line.text[:1].islower():
        return False
    if is_closed and level_by_words(line.text) and line.right - line.left < 0.8 * body.width:
        return True
    drop = above.baseline - line.baseline
    is_below = line.page == above.page and drop > 0  # and so in the same column
    if is_below and drop > _APART * body.spacing * max(larger / body.size, 1):
        return True
    indent = line.left - (above.left if is_below else margins[line.page])
    # The line above ended early if this one's first word would have fitted on it.
    first_word = (line.right - line.left) * (len(line.text.split()[0]) + 2) / len(line.text)
    is_short = above.right - above.left + first_word + 3 * body.size < body.width
    is_indented = 0.5 * body.size < indent < 6 * body.size
    is_title = larger < _LARGER * body.size and (not is_below or level_by_words(above.text) > 0)
    return (is_closed and is_indented) or (is_short and (is_closed or is_indented or is_title))
