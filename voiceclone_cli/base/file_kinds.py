"""Recognising a binary file that was given where text is expected."""

import re

import filetype

from voiceclone_cli.base.errors import InputError

HEAD_BYTES = 8192  # as much as `filetype` looks at

_CONTROL = re.compile(rb"[\x00-\x06]")
# Other signatures are too short to trust in text: a story may begin with "BMW" or "MZ".
_ALL_ASCII = re.compile(rb"%PDF-\d|\{\\rtf|%!PS")
_AS_TEXT = "Open it, and save its words as plain text (.txt)."
_AS_BOOK = "To hear it read aloud, give it to `voiceclone narrate`."
_AS_TABLE = "Open it, and save the sheet as CSV."
_KINDS = {
    "epub": ("an EPUB book", _AS_BOOK),
    "pdf": ("a PDF document", _AS_BOOK),
    "ps": ("a PostScript document", "Get its text with: ps2ascii FILE.ps text.txt"),
    "docx": ("a Word document (DOCX)", _AS_BOOK),
    "doc": ("a Word document (DOC)", _AS_TEXT),
    "odt": ("an OpenDocument text (ODT)", _AS_TEXT),
    "rtf": ("an RTF document", _AS_TEXT),
    "xlsx": ("an Excel workbook (XLSX)", _AS_TABLE),
    "xls": ("an Excel workbook (XLS)", _AS_TABLE),
    "ods": ("an OpenDocument spreadsheet (ODS)", _AS_TABLE),
    "midi": (
        "a MIDI file",
        "To use it as a pitch, list its notes as 'time,midi' rows in a CSV.",
    ),
    **dict.fromkeys(
        ("zip", "gz", "bz2", "xz", "zst", "7z", "rar", "tar"),
        ("an archive ({})", "Unpack it, and give the text inside."),
    ),
}
_TAKES_AUDIO = "Recordings are what `enroll`, `vocode` and `analyze` take."
_FAMILIES = {
    "audio": ("a recording ({})", _TAKES_AUDIO),
    "video": ("a video ({})", _TAKES_AUDIO),
    "image": ("a picture ({})", "Get its words with an OCR program, such as tesseract."),
}
_OTHER = ("a binary file ({})", "Give a plain text file.")


def refuse_other_than_text(content: bytes, origin: object, allow_zip: bool = False) -> None:
    """Raise if `content` begins a known binary format, naming it and what to do instead."""
    head = content[:HEAD_BYTES]
    kind = filetype.guess(head) if _CONTROL.search(head) or _ALL_ASCII.match(head) else None
    if kind and not (allow_zip and kind.extension == "zip"):
        family = _FAMILIES.get(kind.mime.partition("/")[0], _OTHER)
        name, remedy = _KINDS.get(kind.extension, family)
        raise InputError(
            f"{origin} is {name.format(kind.extension.upper())}, not plain text. {remedy}"
        )
