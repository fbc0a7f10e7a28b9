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


def typeset(path, bookmarks=False, heading_size=18, password=None, pages=PAGES):
    """A line that begins with > is indented, and one with _ is a footnote. ^ raises the rest."""
    pdf = FPDF(unit="pt", format=(300, 400))
    if password:
        pdf.set_encryption(owner_password=password, user_password=password)
    for number, lines in enumerate(pages, 1):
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
            y = 60 if is_heading else 80 + 14 * row + 150 * (line[0] == "_")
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


def book_of(path, *pages):
    """Each of `pages` follows two full lines of text."""
    return read_book(typeset(path / "book.pdf", pages=[[*PAGES[0][1:3], *page] for page in pages]))


def notes_of(path, *pages):
    return left_out(book_of(path, *pages)).get("NOTES", "")


@pytest.mark.parametrize(("line", "read"), [("In 1914^12", "In 1914"), ("Take 10^3", "Take 10³")])
def test_raised_figures_do_not_join_the_number_before_them(tmp_path, line, read):
    [(_, blocks)] = texts(book_of(tmp_path, [line]))
    assert blocks[-1].rstrip(".").endswith(read)


@pytest.mark.parametrize(
    "above", ["Take these:", "Take these:^7", "Line a tin of 1 m^2", "Add 0.1 g of B1 or CO2:"]
)
def test_small_lines_that_no_mark_refers_to_are_read(tmp_path, above):
    assert not notes_of(tmp_path, [above, "_2 eggs", "_1 cup of flour", "_* salt"])


@pytest.mark.parametrize(
    ("above", "note"),
    [
        ("Take these:^1", "1 Or less."),
        ("As in May 1914^1", "1. Or less."),
        ("Take these:1", "1 Or less."),
        ("Take these:¹", "¹ Or less."),
        ("Take these [1]:", "[1] Or less."),
        ("Take these:*", "* Or less."),
    ],
)
def test_only_the_note_is_left_out_of_the_small_lines(tmp_path, above, note):
    notes = notes_of(tmp_path, [above, "_2 eggs", "_1 cup of flour", f"_{note}"])
    assert "Or less" in notes and "flour" not in notes


def test_only_a_note_that_fills_its_line_runs_on_to_the_next_page(tmp_path):
    full = "_1 Or as many as it takes to make a batter that will pour, which is at the most"
    for note, runs_on in (full, True), ("_1 See example.org", False):
        assert ("eggs" in notes_of(tmp_path, ["Take two.^1", note], ["_3 eggs."])) == runs_on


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
