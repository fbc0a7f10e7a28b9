"""The footnotes of plain text and Markdown, with all their paragraphs.

Nothing marks where such a note ends. A paragraph that may be the book's own stays in the book.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from voiceclone_cli.text.citations import without_citations
from voiceclone_cli.text.readers.headings import level_by_words
from voiceclone_cli.text.readers.omissions import NOTES_TITLE
from voiceclone_cli.text.readers.source import SENTENCE_END

_BETWEEN_PARAGRAPHS = re.compile(r"(\n\s*\n|\n(?=\[\^[^\]\s]+\]:|#+ ))")
_DEFINITION = re.compile(r"\[\^[^\]\s]+\]:")  # Markdown's
_LABEL = re.compile(r"\s*(\[\d{1,4}\])\s")
_MARK = re.compile(r"\[\d{1,4}\]")
_MOST_PARAGRAPHS = 4  # after a numbered note's first; a longer run is the book going on


def without_notes(text: str) -> tuple[str, list[str]]:
    """The rest of the text, and the notes' paragraphs."""
    parts = _BETWEEN_PARAGRAPHS.split(text.rstrip())
    paragraphs, notes = parts[::2], []
    for at in _note_paragraphs(paragraphs):
        notes.append(_DEFINITION.sub("", paragraphs[at]).strip())
        parts[2 * at] = ""
    return "".join(parts) + "\n", notes


def _note_paragraphs(paragraphs: list[str]) -> Iterator[int]:
    awaited: set[str] = set()  # the marks whose notes are still to come
    labels = filter(None, map(_LABEL.match, paragraphs))
    first_label = next((label[1] for label in labels), "")
    body, is_titled, has_notes, at = "", False, False, 0
    while at < len(paragraphs):
        paragraph, label = paragraphs[at], _LABEL.match(paragraphs[at])
        if _DEFINITION.match(paragraph):
            below = (paragraphs[later] for later in range(at + 1, len(paragraphs)))
            more = len(list(takewhile(lambda p: _indent(p) > 1, below)))
        # Where the first such label has no mark, they number the book's own paragraphs.
        elif label and label[1] in awaited and (has_notes or label[1] == first_label):
            awaited.remove(label[1])
            has_notes = True
            nearest = paragraphs[at + 1 : at + 2 + _MOST_PARAGRAPHS]
            more = _continued(nearest, body, awaited, is_titled)
        else:
            awaited |= _marks(paragraph)
            is_titled = _is_notes_title(paragraph)
            body, at = body if is_titled else paragraph, at + 1
            continue
        if is_titled and _is_notes_title(paragraphs[at - 1]):
            yield at - 1
        yield from range(at, at + 1 + more)
        at += 1 + more


def _continued(below: list[str], body: str, awaited: set[str], is_titled: bool) -> int:
    """How many of the paragraphs `below` a numbered note belong to it.

    `body` is the book's last paragraph, and `is_titled` says that "Footnotes" stands above.
    """
    run = list(takewhile(lambda p: not (_LABEL.match(p) or _marks(p) or _is_heading(p)), below))
    following = below[len(run)] if len(run) < len(below) else ""
    label = _LABEL.match(following)
    # A paragraph with a mark is the book's, which may have gone on anywhere in the run.
    if not ((is_titled and not _marks(following)) or (label and label[1] in awaited)):
        if re.search(r":(?:\[\d+\])?$", body):  # what is indented is the quotation it leads to
            return 0
        run = list(takewhile(lambda p: min(map(_indent, p.split("\n"))) > _indent(body), run))
    return len(run) if len(run) <= _MOST_PARAGRAPHS else 0


def _marks(paragraph: str) -> set[str]:
    numbers = set(_MARK.findall(paragraph))
    return numbers - set(_MARK.findall(without_citations(paragraph))) if numbers else numbers


def _is_notes_title(paragraph: str) -> bool:
    return bool(NOTES_TITLE.fullmatch(paragraph.strip("#*_.: \n")))


def _is_heading(paragraph: str) -> bool:
    """Or a scene break, or anything else that is not a sentence."""
    text = paragraph.strip()
    is_marked = text.startswith("#") or text.isupper() or level_by_words(text)
    return bool(is_marked or not SENTENCE_END.search(text))


def _indent(text: str) -> int:
    text = text.expandtabs(4)
    return len(text) - len(text.lstrip(" "))
