"""A PDF's text layer, as lines with their places and sizes. `layout.py` joins them."""

import re
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double
from pathlib import Path

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.names import some_of
from voiceclone_cli.formats.bounded import open_binary
from voiceclone_cli.text.readers.layout import Bookmark, Line, passages_of
from voiceclone_cli.text.readers.source import Source, as_superscript, check_length

MOST_PAGES = 20_000
_LINE = re.compile(r"[^\r\n\x02]+\x02?")  # PDFium puts U+0002 for a hyphen that ends a line
_MAYBE_RAISED = re.compile(r"(?<=\S)(?:\d+\b|[*†‡]+)")
_SMALLER = 0.85  # of its neighbour's size, for raised type


def pdf_source(path: Path) -> Source:
    try:
        with open_binary(path) as file, closing(pdfium.PdfDocument(file)) as pdf:
            pages = _pages(pdf, path)
            passages = passages_of(pages, list(_bookmarks(pdf)))
            title, author = map(pdf.get_metadata_value, ("Title", "Author"))
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(
                f"{path} is encrypted, so its text cannot be read. Save a copy without a password."
            ) from error
        raise InputError(
            f"{path} is a damaged or incomplete PDF. Download or save it again."
        ) from error
    # Programs put their file's name, or nothing in particular, where the title belongs.
    is_title = not re.search(r"^untitled$|^Microsoft Word - |\.\w{3,4}$", title, re.I)
    return Source(passages, title if is_title else "", author)


def _pages(pdf: pdfium.PdfDocument, path: Path) -> list[list[Line]]:
    if len(pdf) > MOST_PAGES:
        raise InputError(
            f"{path} has {len(pdf):,} pages, and the limit is {MOST_PAGES:,}. Split it up."
        )
    pages, pictures, characters = [], [], 0
    for number, page in enumerate(pdf):
        with closing(page), closing(page.get_textpage()) as text:
            check_length(characters := characters + text.count_chars(), path)
            pages.append(_lines(text, number))
            has_words = any(re.search(r"[^\W\d]", line.text) for line in pages[-1])
            if not has_words and any(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                pictures.append(str(number + 1))
    remedy = "Add a text layer with an OCR program, such as ocrmypdf."
    if len(pictures) > 0.9 * len(pages) or not any(pages):
        raise InputError(f"{path} has no text layer: it is a scan, or only pictures. {remedy}")
    if pictures:
        notify(
            "left out",
            f"These pages of {path} are pictures with no text, and are not read:"
            f" {some_of(pictures)}. If they have words: {remedy}",
        )
    return pages


def _lines(page: pdfium.PdfTextPage, number: int) -> list[Line]:
    # By character, since the indexes of PDFium's own strings do not match those of its boxes.
    handle, count = page.raw, page.count_chars()
    text = "".join(chr(raw.FPDFText_GetUnicode(handle, at) or 32) for at in range(count))
    lines: list[Line] = []
    for found in _LINE.finditer(text):
        if not found[0].strip():
            continue
        piece = _piece(page, text, found, number)
        above = lines[-1] if lines else None
        # PDFium also breaks a line where raised type begins or ends.
        if above and above.right - 1 <= piece.left and _are_level(above, piece):
            lines[-1] = _joined(above, piece)
        else:
            lines.append(piece)
    return lines


def _piece(page: pdfium.PdfTextPage, text: str, found: re.Match[str], number: int) -> Line:
    def baseline(at: int) -> float:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(page.raw, at, x, y)
        return y.value

    def size(at: int) -> float:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(page.raw, at, matrix)
        return raw.FPDFText_GetFontSize(page.raw, at) * abs(complex(matrix.c, matrix.d))

    def is_raised(at: int, neighbour: int) -> bool:
        return size(at) < _SMALLER * size(neighbour) and baseline(at) > baseline(neighbour)

    marks = []

    def read(figures: re.Match[str]) -> str:
        """Only the last of them may be raised, as in 10³ and 1914¹."""
        start, end = (found.start() + at for at in figures.span())
        if not is_raised(end - 1, start - 1):
            return figures[0]
        cut = next(at for at in range(start, end) if is_raised(at, start - 1))
        kept = as_superscript(text[cut:end], text[found.start() : cut], text[end : found.end()])
        if not kept:
            marks.append(text[cut:end])
        return text[start:cut] + (kept or "")

    inked = [at for at in range(*found.span()) if not text[at].isspace()]
    # The middle of five samples, since a line may open with a drop cap or end with a note mark.
    typical = sorted((inked[len(inked) * n // 6] for n in range(1, 6)), key=size)[2]
    words = _MAYBE_RAISED.sub(read, found[0]).replace("\x02", "-").strip()
    words = words.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    left, right = page.get_charbox(inked[0], True)[0], page.get_charbox(inked[-1], True)[2]
    return Line(
        words, number, left, right, baseline(typical), round(size(typical), 1), " ".join(marks)
    )


def _are_level(one: Line, other: Line) -> bool:
    return abs(one.baseline - other.baseline) < 0.7 * max(one.size, other.size)


def _joined(left: Line, right: Line) -> Line:
    words: str | None = right.text
    if right.size < _SMALLER * left.size and right.baseline > left.baseline:
        words = as_superscript(right.text, left.text)
    is_spaced = right.left - left.right > 0.15 * min(left.size, right.size)
    text = f"{left.text}{' ' * is_spaced}{words}" if words else left.text
    main = max(left, right, key=lambda piece: len(piece.text))
    marks = f"{left.marks} {right.marks} {'' if words else right.text}"
    return main._replace(text=text, left=left.left, right=right.right, marks=marks)


def _bookmarks(pdf: pdfium.PdfDocument) -> Iterator[Bookmark]:
    """Two levels of them: parts and their chapters, or chapters and their sections."""
    for entry in pdf.get_toc():
        place = entry.get_dest() if entry.level < 2 else None
        if place and (page := place.get_index()) is not None:
            mode, numbers = place.get_view()
            at = {raw.PDFDEST_VIEW_XYZ: 1, raw.PDFDEST_VIEW_FITH: 0}.get(mode, len(numbers))
            yield Bookmark(entry.get_title(), page, numbers[at] if at < len(numbers) else 0)
