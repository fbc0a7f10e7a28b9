import re
import zipfile
from xml.etree import ElementTree

import pytest

from tests.books import left_out, texts, write_epub
from voiceclone_cli import InputError
from voiceclone_cli.text.readers.book import read_book


@pytest.fixture
def epub(tmp_path):
    return lambda *given, **named: write_epub(tmp_path / "book.epub", *given, **named)


@pytest.mark.parametrize("version", [2, 3])
def test_chapters_follow_the_spine_and_the_anchors(epub, version):
    files = {
        "z one.xhtml": "<p>Dedication.</p><h2 id='a'>Dawn</h2><p>A.</p><p><a id='é'/></p><p>B.</p>",
        "m.xhtml": "<p>More of B.</p>",
        "a.xhtml": "<p>C.</p>",
    }
    contents = [("Last", "A.xhtml#gone"), ("One", "z%20one.xhtml#a"), ("Two", "z one.xhtml#%C3%A9")]
    book = read_book(epub(files, contents, version, cover=b"picture"))
    assert (book.title, book.author, book.cover) == ("The Lamp", "Ann Lee", b"picture")
    assert texts(book) == [
        ("The Lamp", ["Dedication."]),
        ("One", ["Dawn.", "A."]),
        ("Two", ["B.", "More of B."]),
        ("Last", ["C."]),
    ]


def test_a_chapter_that_the_contents_forgot_still_begins(epub):
    files = {f"{n}.xhtml": f"<h2>Day {n}</h2><p>Text.</p>" for n in (1, 2, 3)}
    book = read_book(epub(files, [("Day 1", "1.xhtml"), ("Day 2", "2.xhtml")]))
    assert [title for title, _ in texts(book)] == ["Day 1", "Day 2", "Day 3"]


@pytest.mark.parametrize(
    ("first", "second", "titles"),
    [
        ("<h3>Dawn</h3><p>A.</p><h3>Noon</h3><p>B.</p>", "<p>C.</p>", ["Dawn", "Noon"]),
        ("<p>Chapter 1</p><p>A.</p><p>Chapter 2</p>", "<p>B.</p>", ["Chapter 1", "Chapter 2"]),
        ("<p>A.</p>", "<p>B.</p>", ["The Lamp", "Part 2"]),
    ],
)
def test_without_contents_headings_or_files_make_the_chapters(epub, first, second, titles):
    book = read_book(epub({"1.xhtml": first, "2.xhtml": second}))
    assert [title for title, _ in texts(book)] == titles


def test_what_is_left_out_is_numbered_after_the_rest(epub):
    files = {
        "toc.xhtml": "<h1>Contents</h1><p><a href='1.xhtml'>One</a></p>",
        "1.xhtml": "<p>Text.<sup><a href='notes.xhtml#n'>1</a></sup><i class='ghost'>Boo</i></p>",
        "2.xhtml": "<p>More.</p>",
        "notes.xhtml": "<h1>Notes</h1><p id='n'>1. A note.</p>",
        "key.xhtml": "<p>The answers.</p>",
    }
    contents = [(name, f"{name}.xhtml") for name in ("toc", "1", "2", "notes")]
    css = {"OPS/style.css": "i.ghost { display: none } @media print { .x { display: none } }"}
    book = read_book(epub(files, contents, outside=["key.xhtml"], extra=css))
    assert texts(book) == [("1", ["Text."]), ("2", ["More."])]
    assert left_out(book) == {
        "CONTENTS": "Contents. One",
        "FURNITURE": "1",
        "NOTES": "Notes. 1. A note.",
        "OUTSIDE": "The answers.",
    }
    assert [chapter.number for chapter in book.chapters] == [3, 1, 4, 2, 5, 6]


def encrypting(name):
    return {"META-INF/encryption.xml": f"<encryption><CipherReference URI='{name}'/></encryption>"}


def test_only_encrypted_text_is_refused(epub):
    files = {"1.xhtml": "<p>Text.</p>"}
    assert texts(read_book(epub(files, extra=encrypting("OPS/font.otf"))))
    with pytest.raises(InputError, match=r"book\.epub is encrypted \(DRM\)"):
        read_book(epub(files, extra=encrypting("OPS/1.xhtml")))


def test_a_damaged_book_is_refused(epub):
    path = epub({"1.xhtml": "<p>Text.</p>"})
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"book\.epub is a damaged"):
        read_book(path)


def test_a_book_that_unpacks_past_the_limit_is_refused(epub):
    with pytest.raises(InputError, match="the limit is 67,108,864"):
        read_book(epub({"1.xhtml": " " * 2**26}))


def test_a_book_of_pictures_is_refused(epub):
    with pytest.raises(InputError, match="has no text to read"):
        read_book(epub({"1.xhtml": "<img src='page.png'/>"}))


def _independent_words(path, members, is_skipped):
    """By the standard library's XML parser, with none of the readers' code."""

    def text_of(element):
        inner = (element.text or "") + "".join(text_of(e) + (e.tail or "") for e in element)
        return "" if is_skipped(element) else inner + " " * element.tag.endswith(("}br", "}p"))

    with zipfile.ZipFile(path) as archive:
        bodies = [ElementTree.fromstring(archive.read(name)).find("{*}body") for name in members]
    return re.findall(r"\w+", " ".join(map(text_of, bodies)).lower())


def _words(book):
    return re.findall(r"\w+", " ".join(" ".join(blocks) for _, blocks in texts(book)).lower())


def test_all_of_a_real_epub_2_is_read_once_and_in_order(shared):
    path = shared / "real/books/alice-pg11.epub"
    members = [f"OEBPS/8860606395858576540_11-h-{n}.htm.html" for n in range(13)]

    def is_skipped(element):
        return element.get("id") in ("pg-header", "pgepubid00002") or element.tag.endswith("table")

    book = read_book(path)
    assert _words(book) == _independent_words(path, members, is_skipped)
    assert len(_words(book)) > 27_000
    assert texts(book)[2][0] == "CHAPTER I. Down the Rabbit-Hole"
    assert left_out(book).keys() == {"CONTENTS", "LICENCE"}


def test_all_of_a_real_epub_3_is_read_once_and_in_order(shared):
    path = shared / "real/books/childrens-literature.epub"

    def is_skipped(element):
        return element.get("{http://www.idpf.org/2007/ops}type") in ("pagebreak", "annotation")

    book = read_book(path)
    assert _words(book) == _independent_words(path, ["EPUB/s04.xhtml"], is_skipped)
    assert len(_words(book)) > 55_000
    assert len(texts(book)) == 22
    assert book.cover.startswith(b"\x89PNG")
