"""Word's DOCX, as it reads with every tracked change accepted."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.exceptions import XmlchemyError
from docx.oxml.ns import qn

from voiceclone_cli.base.events import notify
from voiceclone_cli.formats.bounded import Archive, open_binary, parsing
from voiceclone_cli.text.citations import without_citations
from voiceclone_cli.text.document import closed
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
        if equations := len(document.element.body.findall(".//{*}oMath")):
            notify("left out", f"Left out {equations} of {path}'s equations. Write them as text.")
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
        if read_row in paragraph.iterancestors(_ROW):
            continue
        if row is not None and sum(len(t.text or "") for t in row.iter(_T)) <= _LONGEST_ROW:
            read_row, cells = row, [text for p in row.iter(_P) if (text := _text(p).strip())]
            parted = [f"{cell}," if closed(cell) != cell else cell for cell in cells[:-1]]
            yield Passage(closed(" ".join(parted + cells[-1:])))
        elif _is_drop_cap(paragraph):
            initial = _text(paragraph)
        elif text := (initial + _text(paragraph)).strip():
            initial = ""
            yield _passage(text, list(_with_styles(paragraph, styles)))


def _passage(text: str, holders: list[Element]) -> Passage:
    """`holders` are the paragraph and its styles. Built-in ones have English names in any Word."""
    names = [n.get(_VALUE, "").lower() for s in holders[1:] for n in s.findall(qn("w:name"))]
    outline = _setting(holders, "w:outlineLvl")
    level = 0 if outline is None else (int(outline.get(_VALUE)) + 1) % 10  # 9 is body text
    for name in names:
        if heading := re.fullmatch(r"heading (\d)", name):
            level = level or int(heading[1])
    if names[:1] == ["title"]:  # but not the author's line, whose style may be based on it
        level = level or 1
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


def _is_drop_cap(paragraph: Element) -> bool:
    frame = _setting([paragraph], "w:framePr")
    return frame is not None and frame.get(qn("w:dropCap")) in ("drop", "margin")


def _text(paragraph: Element) -> str:
    """Without its text boxes, which are paragraphs of their own."""
    runs = (r for r in paragraph.iter(_R) if next(r.iterancestors(_P)) is paragraph)
    shown = (run for run in runs if _format(run, "w:vanish") in (None, "0", "false"))
    # Word splits runs anywhere, even within a number.
    spans = [
        (position == "superscript", "".join(map(_characters, group)))
        for position, group in groupby(shown, lambda run: _format(run, "w:vertAlign"))
    ]
    text = ""
    for (is_raised, words), (_, after) in pairwise([*spans, (False, "")]):
        text += (as_superscript(words, text, after) or "") if is_raised else words
    return without_citations(text)


def _format(run: Element, name: str) -> str | None:
    setting = run.find(f"{qn('w:rPr')}/{qn(name)}")
    return None if setting is None else setting.get(_VALUE, "1")


def _characters(run: Element) -> str:
    return "".join((c.text or "") if c.tag == _T else _CHARACTERS.get(c.tag, "") for c in run)
