"""Reading a book, in whichever format it is."""

import re
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.input import rereading_pipes
from voiceclone_cli.formats.bounded import Archive, check_size, open_binary
from voiceclone_cli.text.readers.chapters import Book, as_book
from voiceclone_cli.text.readers.epub import epub_source
from voiceclone_cli.text.readers.html import html_source
from voiceclone_cli.text.readers.plain import plain_source
from voiceclone_cli.text.readers.source import MOST_FILE_BYTES, Source, check_length

_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)", re.I)
_OLE = b"\xd0\xcf\x11\xe0"  # Word's old format, in which it also wraps an encrypted DOCX


@rereading_pipes()
def read_book(path: Path) -> Book:
    """An EPUB, a PDF with a text layer, a DOCX, HTML, Markdown or plain text."""
    source = _source(path)
    check_length(sum(len(passage.text) for passage in source.passages), path)
    book = as_book(source, path.stem)
    if not book.chapters:
        raise InputError(
            f"{path} has no text to read. If its pages are pictures, get their words with an OCR"
            " program, such as tesseract."
        )
    return book


def _source(path: Path) -> Source:
    """The content tells the format. The name does only for a file that is damaged or a fragment."""
    with open_binary(path) as file:
        head = file.read(1024)
        check_size(file.seek(0, 2), str(path), MOST_FILE_BYTES)
        members = Archive(file, str(path)).names if Archive.recognises(head) else []
    suffix = path.suffix.lower()
    if head.startswith(_OLE) and suffix == ".docx":
        raise InputError(f"{path} is encrypted, or in Word's old format. Save a plain DOCX of it.")
    if head[60:68] == b"BOOKMOBI" or suffix in (".azw", ".azw3", ".kfx"):
        raise InputError(
            f"{path} is a Kindle book. If it has no DRM, convert it to EPUB in Calibre."
        )
    if any(name.startswith("word/") for name in members):
        require_extra("books", "docx", "Reading a Word document")
        from voiceclone_cli.text.readers.docx import docx_source

        return docx_source(path)
    if head.lstrip().startswith(b"%PDF-") or suffix == ".pdf":
        require_extra("books", "pypdfium2", "Reading a PDF")
        from voiceclone_cli.text.readers.pdf import pdf_source

        return pdf_source(path)
    if suffix == ".epub" or any(name.endswith("META-INF/container.xml") for name in members):
        return epub_source(path)
    if _HTML.match(head) or suffix in (".html", ".htm", ".xhtml"):
        return html_source(path)
    return plain_source(path)
