"""Plain text and Markdown, which is read as `say` reads it."""

import re
from itertools import pairwise
from pathlib import Path

from voiceclone_cli.base.input import read_text
from voiceclone_cli.text.markdown import read_markdown
from voiceclone_cli.text.readers.notes import without_notes
from voiceclone_cli.text.readers.source import (
    MOST_MARKUP_BYTES,
    SENTENCE_END,
    Omission,
    Passage,
    Source,
    check_length,
)

_WIDEST_WRAP = 100  # characters in a line of a file whose lines are wrapped by hand
_HEADER = 2000  # characters at the start, where Gutenberg and front matter name the book
# Pandoc's "# Title {#id}", "[words]{.class}" and "::: div".
_ATTRIBUTES = re.compile(
    r"(?:\[\]|(?<=[\])`]))\{[#.][^{}\n]+\}|\{(?:[#.][^{}\n]+|-)\}(?=[ #]*$)"
    r"|^:::+ *(?:\{.*\}|[\w-]+)?",
    re.M,
)


def plain_source(path: Path) -> Source:
    text = read_text(path, MOST_MARKUP_BYTES)
    check_length(len(text), path)
    title, author = (_stated(field, text[:_HEADER]) for field in ("title", "author"))
    is_markdown = path.suffix.lower() in (".md", ".markdown")
    text = _ATTRIBUTES.sub("", text) if is_markdown else _with_blank_lines(text)
    text, notes = without_notes(text)
    blocks = read_markdown(text) if text.strip() else []
    # A bold line that serves as a heading states no level.
    passages = [
        Passage(b.text, b.level or 2 * (b.kind == "heading"), b.after_break) for b in blocks
    ]
    passages += (Passage(note, omission=Omission.NOTES) for note in notes)
    return Source(passages, title, author)


def _stated(field: str, header: str) -> str:
    found = re.search(rf"^{field}: +(.+)", header, re.I | re.M)
    return found[1].strip("\"' ") if found else ""


def _with_blank_lines(text: str) -> str:
    """Between paragraphs, in a file that has one to a line, or that only indents them."""
    lines = text.split("\n")
    widths = sorted(len(line) for line in lines if line.strip())
    width = widths[len(widths) * 19 // 20] if widths else 0
    if width > _WIDEST_WRAP:
        return re.sub(r"(?<=[^|\n])\n(?=[^a-z|=\n-])", "\n\n", text)
    if 20 * (len(lines) - 1 - len(widths)) > len(lines):
        return text
    for at, (line, below) in enumerate(pairwise(lines.copy())):
        is_closed = SENTENCE_END.search(line) or not below[:1].islower()
        if below[:1].isspace() or (len(line) < 0.7 * width and is_closed):
            lines[at] += "\n"
    return "\n".join(lines)
