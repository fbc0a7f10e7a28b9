import pytest
from fpdf import FPDF
from PIL import Image

from tests.books import left_out, texts
from voiceclone_cli import InputError
from voiceclone_cli.text.readers.book import read_book

PAGES = [
    [
        "Chapter 1",
        ">The keeper climbed the stairs, and read the tem-",
        "perature from the glass that hung by the well-",
        "known door of the lamp room, as he always did.",
        ">It had fallen.^1",
        ">He wrote the number in his book, and then he",
        "_1 A note on the weather, which nobody hears.",
    ],
    [
        "went down again by the same well-known stairs",
        "to the kitchen, where the kettle was still warm.",
    ],
    ["Chapter 2", ">The ship came in at dawn, with 40 men on board", "and a dog."],
    [">Nobody on the island had ever seen such a dog", "before."],
]


def typeset(path, bookmarks=False, heading_size=18, password=None):
    """A line that begins with > is indented, and one with _ is a footnote. ^ raises the rest."""
    pdf = FPDF(unit="pt", format=(300, 400))
    if password:
        pdf.set_encryption(owner_password=password, user_password=password)
    for number, lines in enumerate(PAGES, 1):
        pdf.add_page()
        pdf.set_font("Times", size=9)
        pdf.text(40, 25, "THE LAMP" if number % 2 else f"ANN LEE   {number + 10}")
        pdf.text(145, 385, f"- {number} -")
        for row, line in enumerate(lines):
            words, _, raised = line.lstrip(">_").partition("^")
            if is_heading := line.startswith("Chapter"):
                pdf.set_y(40)
                if bookmarks:
                    pdf.start_section(f"Day {line[-1]}")
            pdf.set_font_size(heading_size if is_heading else 8 if line[0] == "_" else 11)
            x = 40 + 12 * (line[0] == ">")
            y = 60 if is_heading else 350 if line[0] == "_" else 80 + 14 * row
            pdf.text(x, y, words)
            x += pdf.get_string_width(words)
            pdf.set_font_size(7)
            pdf.text(x, y - 4, raised)
    pdf.output(path)
    return path


@pytest.mark.parametrize(("bookmarks", "heading_size"), [(False, 18), (False, 11), (True, 18)])
def test_lines_are_rejoined_without_heads_numbers_or_notes(tmp_path, bookmarks, heading_size):
    book = read_book(typeset(tmp_path / "book.pdf", bookmarks, heading_size))
    titles, blocks = zip(*texts(book), strict=True)
    assert titles == (("Day 1", "Day 2") if bookmarks else ("Chapter 1", "Chapter 2"))
    assert blocks[0] == [
        "Chapter 1.",
        "The keeper climbed the stairs, and read the temperature from the glass that hung by the"
        " well-known door of the lamp room, as he always did.",
        "It had fallen.",
        "He wrote the number in his book, and then he went down again by the same well-known stairs"
        " to the kitchen, where the kettle was still warm.",
    ]
    assert blocks[1][1:] == [
        "The ship came in at dawn, with 40 men on board and a dog.",
        "Nobody on the island had ever seen such a dog before.",
    ]
    assert "nobody hears" in left_out(book)["NOTES"]


def test_a_scan_is_refused(tmp_path):
    Image.new("L", (60, 80)).save(tmp_path / "scan.pdf")
    with pytest.raises(InputError, match=r"scan\.pdf has no text layer.*OCR"):
        read_book(tmp_path / "scan.pdf")


def test_an_encrypted_or_damaged_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="is encrypted"):
        read_book(path := typeset(tmp_path / "book.pdf", password="secret"))
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="damaged or incomplete PDF"):
        read_book(path)
