import re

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


def all_read(book):
    return " ".join(text for _, blocks in texts(book) for text in blocks)


@pytest.mark.parametrize(
    "chapter",
    [
        "# Contents|The box was opened in 1914.|She was 12.|Nothing else.",
        "Contents|It was empty.|Chapter 5|He ran.",
        "Contents\nThe box held a ring and a letter that nobody had\nread since the war.",
        "Contents|They came to the house at last and went\nup to room 12\nand opened the box.",
        "## Contents|1. One lamp.|2. Two wicks.",
        "Illustrations|She drew all day.|He did not.|Nobody spoke.|It grew late.",
        "# Index|On May 3, 1914, she left.|He had, 20 years on, forgotten.|It was June 4, 1950.",
        "Do this:|[1] Open the lid.|[2] Pour.",
        "[Footnote 1: A note.] The story went on.|[Illustration] She came in [slowly]",
        "Set {#name} to {.5, .7} or {-} here.",
    ],
)
def test_words_that_only_look_like_apparatus_are_read(read, chapter):
    book = read(f"{PROSE}|{chapter}|So: {PROSE}".replace("|", "\n\n"), "book.md")
    assert not left_out(book)
    assert re.findall(r"\w+", all_read(book)) == re.findall(r"\w+", f"{PROSE} {chapter} So {PROSE}")


def test_numbered_contents_are_known_by_the_headings_that_they_name(read):
    text = f"Contents|1. Rain|2. Snow|# Chapter I: Rain|{PROSE}|# Chapter II: Snow|{PROSE}"
    assert left_out(read(text.replace("|", "\n\n"))) == {"CONTENTS": "Contents 1. Rain. 2. Snow."}


@pytest.mark.parametrize("rest", [f"Appendix|{PROSE}", PROSE])
def test_an_index_ends_with_its_entries(read, rest):
    index = "Index|Abel, 3|Baker, 4, 5-7|Cain, 9n.|Dan, 12; his death, 14|Eve, see Abel"
    book = read(f"{PROSE}|{index}|{rest}".replace("|", "\n\n"))
    assert left_out(book) == {"INDEX": index.replace("|", " ")}


@pytest.mark.parametrize(
    "text",
    [
        "Rain.[1]|[1] Note one.|    Note two.|Snow.",
        "Rain.[1]|  [1] Note one.|  Note\n  two.|Snow.",
        "Rain[1] fell.[2]|[1] Note one.|Note two.|[2] Note three.|Snow.",
        "Rain.[1]|FOOTNOTES:|[1] Note one.|Note two.|CHAPTER II|Snow.",
        "Rain.[^a]|[^a]: Note one.|  Note two.|Snow.",
        "Rain.[^a]|[^a]: Note one, Note two.\n# Snow",
        "Rain.[1]|[1] Note one, Note two.|Snow.|Hail.[2]|[2] Note three.",
        "Rain.[1]|[1] Note one, Note two.|   Snow fell on the\nroofs.",
        "Rain:[1]|[1] Note one, Note two.|    Snow, snow, go away.",
        "Rain.[1]|Notes|[1] Note one, Note two.|Snow.|Hail.[2]|Notes|[2] Note three.",
        "Rain.[1]|Notes|[1] Note one, Note two." + "|Snow." * 5,
    ],
)
def test_a_footnote_is_left_out_whole_and_the_book_goes_on(read, text):
    book = read(text.replace("|", "\n\n"))
    assert "Note two" in left_out(book)["NOTES"]
    assert "note" not in all_read(book).lower()
    assert re.findall("Rain|Snow|Hail", all_read(book)) == re.findall("Rain|Snow|Hail", text)


def test_a_judgment_that_cites_its_own_paragraphs_keeps_them(read):
    paragraphs = ["[1] It failed, as I explain at paragraph [2].", "[2] It was late."]
    assert texts(read("\n\n".join(paragraphs))) == [("book", paragraphs)]


def test_the_title_of_a_fenced_warning_is_read(read):
    assert all_read(read("::: warning Do not touch.\nIt is hot.\n:::\n", "a.md")) == (
        "Do not touch. It is hot."
    )
