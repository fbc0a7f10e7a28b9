"""Choosing the reader for a text that is spoken in one go: subtitles, HTML or Markdown."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import MAX_TEXT_BYTES, decode_text, read_bytes
from voiceclone_cli.base.remedies import run_command
from voiceclone_cli.text.document import Block, Document
from voiceclone_cli.text.markdown import read_markdown
from voiceclone_cli.text.readers.subtitles import decode_subtitles, is_subtitles, read_subtitles

_BOOKS = (".epub", ".pdf", ".docx")
_SUBTITLES = (".srt", ".vtt")
_PAGES = (".html", ".htm", ".xhtml")
_PAGE = re.compile(r"\s*(?:<\?xml[^<>]*>\s*)?<(?:!doctype\s+html|html)\b", re.IGNORECASE)


def read_any(text: str, most: float = math.inf, origin: object = "The text") -> Document:
    """By how the text begins. It may have `most` characters, not counting times and tags."""
    if is_subtitles(text):
        return _within(most, read_subtitles(text, origin))
    if _PAGE.match(text):
        return _within(most, _read_page(text))
    _within(most, [Block(text)])  # before it is parsed, which takes time
    return read_markdown(text)


def read_files(paths: Sequence[Path], most: float) -> Document:
    """One after another. Each is read by its ending, or else by how it begins."""
    document: Document = []
    for path in paths:
        blocks = _read_file(path, most)
        if len(paths) > 1 and any(block.slot for block in blocks):
            raise InputError(f"{path} holds subtitles, which have their own times. Speak it alone.")
        document += blocks
    if not document:
        raise InputError(f"{paths[0]} is empty, or has nothing to speak. Give a file with words.")
    return _within(most, document)


def _read_file(path: Path, most: float) -> Document:
    suffix = path.suffix.lower()
    if suffix in _BOOKS:
        raise InputError(
            f"{path} is a book or a document ({suffix[1:].upper()}), not plain text.",
            run_command("narrate", to="read it aloud"),
        )
    if suffix in _PAGES:
        return _read_page(path)
    content = read_bytes(path, MAX_TEXT_BYTES)
    if suffix in _SUBTITLES:
        return read_subtitles(decode_subtitles(content, path), path)
    text = decode_text(content, path)
    return read_any(text, most, path) if text.strip() else []


def _read_page(page: str | Path) -> Document:
    from voiceclone_cli.text.readers.html import read_html  # with lxml, which few texts need

    return read_html(page)


def _within(most: float, document: Document) -> Document:
    if (length := sum(len(block.text) for block in document)) > most:
        raise InputError(
            f"The text has {length:,} characters, and the limit is {most:,}. Speak it in parts.",
            run_command("narrate", to="read a whole book"),
        )
    return document
