import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from tests.books import left_out, texts
from voiceclone_cli import InputError
from voiceclone_cli.base.events import collecting_warnings
from voiceclone_cli.text.readers.book import read_book


def add(document, inner):
    document.element.body.insert(-1, parse_xml(f"<w:p {nsdecls('w')}>{inner}</w:p>"))


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_a_manuscript(tmp_path):
    document = docx.Document()
    document.core_properties.title, document.core_properties.author = "The Lamp", "Ann Lee"
    document.add_paragraph("Dawn\t1", document.styles.add_style("toc 1", 1))
    document.add_heading("Dawn", 1)
    add(document, f'<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>{run("T")}')
    add(
        document,
        f"{run('he sun ')}<w:del>{run('set')}</w:del><w:ins>{run('rose.')}</w:ins>"
        + run("3", '<w:vertAlign w:val="superscript"/>')
        + run("Hidden", "<w:vanish/>"),
    )
    document.add_heading("Early", 2)
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Oil", "3"), strict=True):
        cell.text = text
    own = document.styles.add_style("My chapters", 1)
    own.base_style = document.styles["Heading 1"]
    document.add_paragraph("Noon", own)
    document.add_paragraph("Eggs", "List Bullet")
    document.save(tmp_path / "book.docx")

    book = read_book(tmp_path / "book.docx")
    assert (book.title, book.author) == ("The Lamp", "Ann Lee")
    assert texts(book) == [
        ("Dawn", ["Dawn.", "The sun rose.", "Early.", "Oil, 3."]),
        ("Noon", ["Noon.", "Eggs."]),
    ]
    assert left_out(book) == {"CONTENTS": "Dawn 1"}


def test_an_encrypted_document_is_refused(tmp_path):
    (path := tmp_path / "book.docx").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))
    with pytest.raises(InputError, match="is encrypted"):
        read_book(path)


def test_raised_figures_frames_and_rows_keep_their_words(tmp_path):
    document, raised = docx.Document(), '<w:vertAlign w:val="superscript"/>'
    add(document, run("Add 1") + run("1", raised) + run("/2 cups."))
    add(document, run("It is 10") + run("1", raised) + run("2", raised))
    add(document, f'<w:pPr><w:framePr w:dropCap="none"/></w:pPr>{run("Framed.")}')
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Why?", "So!"), strict=True):
        cell.text = text
    document.save(path := tmp_path / "book.docx")
    assert texts(read_book(path))[0][1] == ["Add 1 1/2 cups.", "It is 10¹²", "Framed.", "Why? So!"]


def test_an_equation_is_not_left_out_in_silence(tmp_path):
    document = docx.Document()
    add(document, f"{run('So')}<m:oMath {nsdecls('m')}><m:r><m:t>x=2</m:t></m:r></m:oMath>")
    document.save(path := tmp_path / "book.docx")
    with collecting_warnings() as warnings:
        read_book(path)
    assert "equations" in warnings[0].message


def test_the_authors_line_is_no_chapter(tmp_path):
    document = docx.Document()
    document.styles.add_style("Author", 1).base_style = document.styles["Title"]
    for text, style in ("Lamp", "Title"), ("Ann", "Author"), ("Dawn", "Heading 1"), ("Go.", None):
        document.add_paragraph(text, style)
    document.save(path := tmp_path / "book.docx")
    assert texts(read_book(path)) == [("Lamp", ["Lamp.", "Ann"]), ("Dawn", ["Dawn.", "Go."])]


def test_a_table_within_a_table_is_read_once(tmp_path):
    document = docx.Document()
    outer = document.add_table(1, 1).cell(0, 0)
    outer.text = "Oil"
    outer.add_table(1, 1).cell(0, 0).text = "Wick"
    document.save(path := tmp_path / "book.docx")
    assert texts(read_book(path))[0][1] == ["Oil, Wick."]
