"""Word's DOCX, as it reads with every tracked change accepted."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.exceptions import XmlchemyError
from docx.oxml.ns import qn

from voiceclone_cli.formats.bounded import Archive, open_binary, parsing
from voiceclone_cli.text.citations import without_citations
from voiceclone_cli.text.readers.source import (
    MOST_MARKUP_BYTES,
    Omission,
    Passage,
    Source,
    as_superscript,
    check_tags,
)

Element = Any  # python-docx's subclasses of lxml's

_P, _R, _T, _ROW, _VALUE = map(qn, ("w:p", "w:r", "w:t", "w:tr", "w:val"))
_CHARACTERS = {qn("w:tab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# A text box is stored twice, and text that was moved also stays where it was.
_REPEATS = ("{*}Fallback", qn("w:moveFrom"), qn("w:del"), qn("w:rt"))
_LONGEST_ROW = 400  # characters; a longer one is there to lay out the page


def docx_source(path: Path) -> Source:
    with open_binary(path) as file, parsing(str(path), "Word document"):
        # python-docx unpacks every member without a limit, so they are measured first.
        markup, media = Archive(file, str(path), MOST_MARKUP_BYTES), Archive(file, str(path))
        tags = 0
        for name in markup.names:
            if name.endswith((".xml", ".rels")):
                check_tags(tags := tags + markup.open(name).getvalue().count(b"<"), path)
            else:
                media.open(name)
        try:
            document = docx.Document(file)
        except (OpcError, XmlchemyError) as error:
            raise ValueError(error) from error
        styles = {s.get(qn("w:styleId")): s for s in document.styles.element.iter(qn("w:style"))}
        passages = list(_passages(document.element.body, styles))
        for relation in document.part.rels.values():
            if relation.reltype.endswith(("/footnotes", "/endnotes")):
                for note in _passages(parse_xml(relation.target_part.blob), styles):
                    passages.append(Passage(note.text, omission=Omission.NOTES))
        stated = document.core_properties
        return Source(passages, stated.title, stated.author, stated.language)


def _passages(body: Element, styles: dict[str, Element]) -> Iterator[Passage]:
    for repeat in list(body.iter(*_REPEATS)):
        repeat.getparent().remove(repeat)
    initial, read_row = "", None
    for paragraph in body.iter(_P):
        row = next(paragraph.iterancestors(_ROW), None)
        if row is not None and row is read_row:
            continue
        if row is not None and sum(len(t.text or "") for t in row.iter(_T)) <= _LONGEST_ROW:
            read_row, cells = row, map(_text, row.iter(_P))
            yield Passage(", ".join(filter(None, cells)).rstrip(".") + ".")
        elif (frame := _setting([paragraph], "w:framePr")) is not None and frame.get(
            qn("w:dropCap")
        ):
            initial = _text(paragraph, keep_spaces=True)
        elif text := (initial + _text(paragraph, keep_spaces=True)).strip():
            initial = ""
            yield _passage(text, list(_with_styles(paragraph, styles)))


def _passage(text: str, holders: list[Element]) -> Passage:
    """`holders` are the paragraph and its styles. Built-in ones have English names in any Word."""
    names = [n.get(_VALUE, "").lower() for s in holders[1:] for n in s.findall(qn("w:name"))]
    outline = _setting(holders, "w:outlineLvl")
    level = 0 if outline is None else (int(outline.get(_VALUE)) + 1) % 10  # 9 is body text
    for name in names:
        if heading := re.fullmatch(r"heading (\d)|title", name):
            level = level or int(heading[1] or 1)
    is_contents = any(name.startswith(("toc ", "table of figures")) for name in names)
    if not level and text[-1].isalnum() and _setting(holders, "w:numPr") is not None:
        text += "."  # a list's item
    return Passage(text, level, omission=Omission.CONTENTS if is_contents else None)


def _with_styles(paragraph: Element, styles: dict[str, Element]) -> Iterator[Element]:
    yield paragraph
    reference, seen = _setting([paragraph], "w:pStyle"), set()
    while reference is not None and (name := reference.get(_VALUE)) in styles and name not in seen:
        seen.add(name)
        yield styles[name]
        reference = styles[name].find(qn("w:basedOn"))


def _setting(holders: list[Element], name: str) -> Element | None:
    found = (holder.find(f"{qn('w:pPr')}/{qn(name)}") for holder in holders)
    return next((setting for setting in found if setting is not None), None)


def _text(paragraph: Element, keep_spaces: bool = False) -> str:
    text = ""
    for run in paragraph.iter(_R):
        if next(run.iterancestors(_P)) is not paragraph:  # it is in a text box, which comes next
            continue
        words = "".join(c.text or "" if c.tag == _T else _CHARACTERS.get(c.tag, "") for c in run)
        settings = {s.tag: s.get(_VALUE, "1") for s in run.iterfind(f"{qn('w:rPr')}/*")}
        if settings.get(qn("w:vertAlign")) == "superscript":
            words = as_superscript(words, text[-8:]) or ""
        if settings.get(qn("w:vanish"), "0") in ("0", "false"):
            text += words
    text = without_citations(text)
    return text if keep_spaces else text.strip()
