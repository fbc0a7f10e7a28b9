import pytest

from tests.books import left_out, texts
from voiceclone_cli import InputError
from voiceclone_cli.text.readers.book import read_book

GUTENBERG = """The Project Gutenberg eBook of The Lamp

Title: The Lamp

Author: Ann Lee

*** START OF THE PROJECT GUTENBERG EBOOK THE LAMP ***

THE LAMP

CONTENTS

 CHAPTER I. The Wick

 CHAPTER II. The Oil


CHAPTER I.
The Wick

[Illustration: A lamp.

“See page 3.”]

IT was a _very_ dark night,[1] and it
was wet.

[1] A note.

Chapter two was still far off.

       *       *       *       *       *

Morning came.

CHAPTER II.

THE OIL

It burned.

[Footnote 2: Another.]

*** END OF THE PROJECT GUTENBERG EBOOK THE LAMP ***

Updated editions will replace the previous one.
"""


@pytest.fixture
def read(tmp_path):
    def read(text, name="book.txt", **how):
        (tmp_path / name).write_text(text, **{"encoding": "utf-8"} | how)
        return read_book(tmp_path / name)

    return read


@pytest.mark.parametrize("how", [{}, {"newline": "\r\n", "encoding": "utf-8-sig"}])
@pytest.mark.parametrize("space", [" ", "\xa0"])
def test_a_gutenberg_text(read, how, space):
    book = read(GUTENBERG.replace("THE ", f"THE{space}"), **how)
    assert (book.title, book.author) == ("The Lamp", "Ann Lee")
    assert texts(book) == [
        ("The Lamp", ["The Lamp"]),
        (
            "CHAPTER I. The Wick",
            [
                "Chapter I. The Wick.",
                "It was a very dark night, and it was wet.",
                "Chapter two was still far off.",
                "Morning came.",
            ],
        ),
        ("CHAPTER II. THE OIL", ["Chapter II.", "The Oil", "It burned."]),
    ]
    assert left_out(book).keys() == {"LICENCE", "CONTENTS", "PICTURES", "NOTES"}


@pytest.mark.parametrize(
    "headings",
    [
        ["Chapter One", "Chapter Twenty-Two"],
        ["I", "II"],
        ["I. A SCANDAL", "II. A LEAGUE"],
        ["THE WICK", "THE OIL"],
        ["Prologue", "Capítulo 1", "Chapitre II"],
    ],
)
def test_headings_are_told_by_their_words(read, headings):
    book = read("".join(f"{heading}\n\n“NO!”\n\nSome text.\n\n" for heading in headings))
    assert [title for title, _ in texts(book)] == headings


def test_short_lines_after_the_contents_are_not_taken_for_entries(read):
    book = read("Contents\n\nRain\n\nSnow\n\nRain\n\nIt falls\n\nall day\n\nSnow\n\nIt lies\n")
    assert texts(book) == [
        ("Rain", ["Rain.", "It falls", "all day"]),
        ("Snow", ["Snow.", "It lies"]),
    ]


def test_paragraphs_without_blank_lines_between_them(read):
    long = "It went on and on. " * 8 + "So it did."
    assert texts(read(f"{long}\n“Why?”\n{long}\n")) == [("book", [long, "“Why?”", long])]
    wrapped = "  This one is long enough to be\nwrapped.\n" * 2
    assert len(texts(read(wrapped))[0][1]) == 2


def test_markdown(read):
    text = "# The Lamp\n## Dawn {#dawn}\nA.[^1]\n### Early\nB.\n## Noon\nC.\n\n[^1]: A note."
    book = read(text, "book.md")
    assert book.title == "The Lamp"
    assert texts(book) == [
        ("The Lamp", ["The Lamp."]),
        ("Dawn", ["Dawn.", "A.", "Early.", "B."]),
        ("Noon", ["Noon.", "C."]),
    ]
    assert left_out(book) == {"NOTES": "A note."}


def test_an_empty_file_and_an_endless_one_are_refused(read):
    with pytest.raises(InputError, match="has no text to read"):
        read("\n")
    with pytest.raises(InputError, match="more than 16,000,000 characters"):
        read("word " * 3_300_000)


PROSE = "It was a long day, and the rain fell on the roofs of the town until the evening came."


@pytest.mark.parametrize(
    ("contents", "headings"),
    [
        ("BOOK ONE|CHAPTER I|BOOK TWO|CHAPTER I", "BOOK ONE|CHAPTER I|BOOK TWO|CHAPTER I"),
        ("ETYMOLOGY.|Extracts (by a clerk).|CHAPTER 1. Rain.", "ETYMOLOGY|CHAPTER 1. Rain"),
        ("I.  RAIN . . . 11\nII. SNOW . . . 17", "I. RAIN|II. SNOW"),
        ("CHAPTER I. Rain—Mud|ILLUSTRATIONS|Tom at Home|A Cat", "PREFACE|CHAPTER I|CHAPTER II"),
    ],
)
def test_printed_contents_end_where_the_book_begins(read, contents, headings):
    body = "".join(f"|{heading}|{PROSE}" for heading in headings.split("|"))
    book = read(f"CONTENTS|{contents}{body}".replace("|", "\n\n"))
    assert [title for title, _ in texts(book)] == headings.split("|")
    assert all(blocks[1:] == [PROSE] for _, blocks in texts(book))


@pytest.mark.parametrize(
    "paragraphs",
    [
        ["Go on.", "Act like you mean it.", "Book clubs are dull.", "Letter I wrote, and lost."],
        ["Reasons", "[1] The appellant was late.", "[2] The appeal is dismissed."],
        ["It ended.", "7.", "It began."],
    ],
    ids=["words that begin as numerals do", "numbered paragraphs", "a bare number"],
)
def test_prose_is_not_taken_for_headings_or_notes(tmp_path, paragraphs):
    (path := tmp_path / "book.txt").write_text("\n\n".join(paragraphs))
    assert texts(read_book(path)) == [("book", paragraphs)]
