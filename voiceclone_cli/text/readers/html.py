"""HTML and XHTML, as a page or as one of an EPUB's files. Each piece of text is visited once."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.input import read_bytes
from voiceclone_cli.text.citations import without_citations
from voiceclone_cli.text.document import Document
from voiceclone_cli.text.readers.chapters import as_book
from voiceclone_cli.text.readers.source import (
    MOST_MARKUP_BYTES,
    NOTE_MARK,
    Omission,
    Passage,
    Source,
    as_superscript,
    check_tags,
)

Element = Any  # lxml has no annotations

_UNSEEN = re.compile(
    "head|title|script|style|template|noscript|svg|rt|rp|del|select|button|audio|video|iframe"
    "|annotation(?:-xml)?|epub:case"
)
_BLOCK = re.compile(
    "p|div|h[1-6]|li|[oud]l|d[dt]|table|tr|caption|blockquote|pre|hr|section|article|aside|nav"
    "|header|footer|main|body|figure|figcaption|address|center|details|summary|hgroup|form"
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none")
_HIDING_RULE = re.compile(r"\s*\w*\.([\w-]+)\s*")
_LONGEST_ROW = 400  # characters; a longer one is there to lay out the page
# These match the words of an element's `epub:type`, `role` and `class`.
_OMITTED = {
    Omission.CONTENTS: re.compile("(?:doc-)?toc|landmarks|page-list|doc-pagelist|loi|navigation"),
    Omission.NOTES: re.compile("(?:doc-)?(?:foot|end|rear)-?notes?|type:(?:annotation|note)"),
    Omission.INDEX: re.compile("(?:doc-|type:)index"),
    Omission.LICENCE: re.compile("pg-boilerplate"),
}
_COUNTER = re.compile(
    r"(?:doc-|x-ebookmaker-)?(?:page-?(?:break|num|number|no)|line-?num|lnum|noteref|backlink"
    r"|fnanchor|footnote-(?:ref|back)|headerlink|mw-editsection)"
)
_COUNT = re.compile(r"\W*(?:(?:pg?|page)\W*)?(?:[\divxlc]+|\w|edit)?\W*", re.I)
_LINE = re.compile(r"line|verse|i\d+|indent\d*")
_STANZA = re.compile("stanza|linegroup|lg")
_BREAK = re.compile("(?:scene|space|section)-?break|tb|transition")
_MATH_SIGNS = {"mfrac": "/", "msup": "^"}  # between the two children of a MathML element
# As in a browser, Latin-1's control codes are Windows' quotation marks and dashes.
_WINDOWS_1252 = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}


@dataclass
class Page:
    """A file's passages, and the links between them and those of other files."""

    passages: list[Passage] = field(default_factory=list)
    anchors: dict[str, int] = field(default_factory=dict)  # the passage at or after each id
    note_links: list[tuple[int, str, str]] = field(default_factory=list)  # passage, href, mark


def read_html(page: str | Path) -> Document:
    """All that is to be read aloud of a page, given as its markup or as a file."""
    source = html_source(page) if isinstance(page, Path) else _source(page.encode(), "The page")
    chapters = as_book(source, "").chapters
    if omitted := {chapter.omission or "" for chapter in chapters} - {"", Omission.FURNITURE}:
        notify("left out", f"Left out these parts of the page: {'; '.join(sorted(omitted))}.")
    return [block for chapter in chapters if not chapter.omission for block in chapter.document]


def html_source(path: Path) -> Source:
    return _source(read_bytes(path, MOST_MARKUP_BYTES), path)


def _source(content: bytes, origin: object) -> Source:
    roots = parse(content, origin)
    page = read_page(roots)
    for at, href, mark in page.note_links:
        mark_note(page.passages, at, page.anchors.get(href.removeprefix("#")), mark)
    if not roots:
        return Source()
    author = roots[0].find(".//meta[@name='author']")
    return Source(
        page.passages,
        title=roots[0].findtext("head/title") or "",
        author="" if author is None else author.get("content", ""),
        lang=roots[0].get("lang", ""),
    )


def parse(content: bytes, origin: object) -> list[Element]:
    """The root, and any that follow it. This parser forgives, yet honours XHTML's `<span/>`."""
    check_tags(content.count(b"<"), origin)
    encoding = None  # the one that the file declares
    with suppress(UnicodeDecodeError):
        text = content.decode()
        content, encoding = re.sub(r"<!\[CDATA\[(.*?)]]>", _escaped, text).encode(), "utf-8"
    parser = etree.HTMLParser(encoding=encoding, huge_tree=True, remove_comments=True)
    root = etree.fromstring(content, parser) if content.strip() else None
    for fault in parser.error_log.filter_from_fatals():  # the rest of the file would be lost
        raise InputError(
            f"{origin} cannot be read past line {fault.line} ({fault.message.split(',')[0]}). Open"
            " it, and save it again."
        )
    return [] if root is None else [root, *root.itersiblings()]


def _escaped(section: re.Match[str]) -> str:
    return html.escape(section[1])


def hidden_classes(css: str) -> set[str]:
    """Those that a style sheet hides whatever their place, and on every device."""
    found, depth, selectors = set(), 0, ""
    for text, brace in re.findall(r"([^{}]*)([{}]|$)", re.sub(r"(?s)/\*.*?(?:\*/|$)", "", css)):
        if brace == "}" and depth == 1 and _HIDING_STYLE.search(text):
            found |= {m[1].lower() for m in map(_HIDING_RULE.fullmatch, selectors.split(",")) if m}
        depth, selectors = depth + (1 if brace == "{" else -1), text.rpartition(";")[2]
    return found


def mark_note(passages: list[Passage], citing: int, cited: int | None, mark: str) -> None:
    """What a note mark leads to is a note, if it comes later and begins with the same mark."""
    if cited is not None and citing < cited < len(passages) and not passages[cited].level:
        label = re.escape(mark.strip("[]()."))
        if re.match(rf"\W?{label}(?!\w)", passages[cited].text):
            passages[cited].omission = Omission.NOTES


def read_page(roots: list[Element], hidden: frozenset[str] = frozenset()) -> Page:
    """`hidden` are the classes that the book's style sheets hide."""
    reader = _Reader(hidden)
    for root in roots:
        walk = etree.iterwalk(root, events=("start", "end"))
        for event, element in walk:
            if event == "end":
                reader.leave(element)
            elif not reader.enter(element):
                walk.skip_subtree()
    return reader.page


class _Context(NamedTuple):
    """What an element passes on to all that is inside it."""

    omission: Omission | None = None
    level: int = 0
    is_one_passage: bool = False  # in a heading, a row or a stanza, a block is only a line
    is_preformatted: bool = False
    is_link: bool = False
    closing: str = ""  # what the element itself ends: a "passage", an "item" or a "line"


class _Reader:
    def __init__(self, hidden: frozenset[str]) -> None:
        self.page, self._hidden = Page(), hidden
        self._contexts = [_Context()]
        self._text = ""  # of the passage in hand
        self._linked = 0  # how many of its characters are in links
        self._asides: list[Passage] = []  # what is left out of it
        self._initial = ""  # a drop cap that is a picture
        self._after_break = False

    def enter(self, element: Element) -> bool:
        """Whether the element's children are to be visited."""
        tag, outer = str(element.tag), self._contexts[-1]
        kinds = list(_kinds(element))
        is_read = not self._is_unseen(element, kinds) and not self._took_mark(element, kinds)
        context = outer._replace(closing="")
        if is_read:
            context = _inside(element, kinds, context)
            is_block = context.closing in ("passage", "item")  # it ends the text before it
            self._close((outer.closing or "passage") if is_block else context.closing)
            if tag == "hr" or any(map(_BREAK.fullmatch, kinds)):
                self._after_break = True
        self._contexts.append(context)
        for inner in element.iter() if not is_read else [element]:
            for name in filter(None, (inner.get("id"), inner.get("name"))):
                self.page.anchors.setdefault(name, len(self.page.passages))
        if not is_read:
            return False
        if tag == "br":
            self._break_line()
        elif tag in ("td", "th") and (cells := self._text.rstrip()):
            self._text = cells + (", " if cells[-1].isalnum() else " ")
        elif tag == "break":  # SSML's, which is a mark
            self._add(etree.tostring(etree.Element(tag, dict(element.attrib))).decode())
        elif tag == "img":
            self._see_picture(element)
        self._add(_math_sign(element))
        text = element.text or ""
        self._add((self._raised(element, text) or text) if tag == "sup" else text)
        return True

    def leave(self, element: Element) -> None:
        self._close(self._contexts[-1].closing)
        self._contexts.pop()
        self._add(element.tail)

    def _is_unseen(self, element: Element, kinds: list[str]) -> bool:
        is_hidden = element.get("hidden") not in (None, "until-found")  # that one is only folded
        is_hidden = is_hidden or bool(_HIDING_STYLE.search(element.get("style", "")))
        # A heading is hidden where a picture shows its words.
        if (is_hidden or self._hidden.intersection(kinds)) and not _level(element):
            return True
        if element.tag == "button" and self._text.strip() and (element.tail or "").strip():
            return False  # a manual names it within a sentence
        return bool(_UNSEEN.fullmatch(str(element.tag)))

    def _took_mark(self, element: Element, kinds: list[str]) -> bool:
        """Set aside a page number, a note or its mark. Words wrapped as a mark are still read."""
        is_counter = any(map(_COUNTER.fullmatch, kinds))
        if element.tag == "span" and any(map(_OMITTED[Omission.NOTES].fullmatch, kinds)):
            self._asides.append(Passage(_text_of(element), omission=Omission.NOTES))
            return True
        if not is_counter and element.tag not in ("a", "sup"):
            return False
        mark = _text_of(element).strip()
        href = next((a.get("href", "") for a in element.iter("a") if a.get("href")), "")
        before = self._text.rstrip()
        if not before and "#" in href and not self._contexts[-1].omission:
            return False  # a note's own label, by which `mark_note` knows it
        if is_counter:
            is_mark = bool(mark and _COUNT.fullmatch(mark))
        elif "#" in href and NOTE_MARK.fullmatch(mark):
            is_raised = any(True for _ in element.iter("sup"))
            is_spaced = before != self._text or _text_of(element)[0].isspace()
            is_joined = not is_spaced and not before.endswith(("(", "-", "–"))
            is_mark = is_raised or is_joined or not mark[0].isalnum()
        else:
            is_mark = element.tag == "sup" and self._raised(element, mark) is None
        if is_mark:
            self._asides.append(Passage(mark, omission=Omission.FURNITURE))
            if href:
                self.page.note_links.append((len(self.page.passages), href, mark))
        return is_mark

    def _raised(self, element: Element, text: str) -> str | None:
        return as_superscript(text, self._text, element.tail or "")

    def _see_picture(self, picture: Element) -> None:
        """It may be a drop cap, all the words of a heading, or an ornament."""
        description = picture.get("alt", "").strip()
        if self._text.strip():
            return
        if re.fullmatch(r"[\"“‘']?[A-ZÀ-Þ]", description):
            is_word = description[-1] in "AIO" and (picture.tail or "").startswith(" ")
            self._initial = description + " " * is_word
        elif self._contexts[-1].level:
            if not _text_of(next(filter(_level, picture.iterancestors()))).strip():
                self._add(description)
        elif description and not any(map(str.isalnum, description)):
            self._after_break = True

    def _add(self, text: str | None) -> None:
        context = self._contexts[-1]
        if text and context.is_preformatted:
            first, *lines = text.split("\n")
            self._text += first
            for line in lines:
                self._break_line()
                self._text += line
        elif text:
            self._text += re.sub(r"\s+", " ", text)
            self._linked += len(text.strip()) * context.is_link

    def _break_line(self) -> None:
        """Two in a row end a paragraph."""
        if self._text.rstrip(" ").endswith("\n") and not self._contexts[-1].is_one_passage:
            self._close("passage")
        else:
            self._text += "\n"

    def _close(self, closing: str) -> None:
        if closing == "line":
            self._text = self._text.rstrip() + "\n"
        if closing in ("", "line"):
            return
        context, passages = self._contexts[-1], self.page.passages
        lines = map(str.strip, without_citations(self._text.translate(_WINDOWS_1252)).split("\n"))
        if text := "\n".join(filter(None, lines)):
            if self._initial and not context.level:  # some books repeat the letter in the text
                is_repeated = text.lstrip("\"“‘'").startswith(self._initial.lstrip("\"“‘'"))
                text, self._initial = text if is_repeated else self._initial + text, ""
            text += "." if closing == "item" and text[-1].isalnum() else ""
            is_link = 2 * self._linked > len(text)
            passage = Passage(text, context.level, self._after_break, is_link=is_link)
            passage.omission, self._after_break = context.omission, False
            passages.append(passage)
            passages += self._asides
            self._asides = []
        self._text, self._linked = "", 0


def _inside(element: Element, kinds: list[str], outer: _Context) -> _Context:
    tag = str(element.tag)
    if tag == "a":
        href = element.get("href")
        return outer._replace(is_link=bool(href) and ":" not in str(href))
    omission = next((o for o, kind in _OMITTED.items() if any(map(kind.fullmatch, kinds))), None)
    if not _BLOCK.fullmatch(tag):
        return outer._replace(closing="line" if any(map(_LINE.fullmatch, kinds)) else "")
    if outer.is_one_passage:
        return outer._replace(closing="line")
    level = _level(element)
    is_row = tag == "tr" and len(_text_of(element)) <= _LONGEST_ROW
    return outer._replace(
        omission=outer.omission or omission or (Omission.CONTENTS if tag == "nav" else None),
        level=level,
        is_one_passage=bool(level or is_row or any(map(_STANZA.fullmatch, kinds))),
        is_preformatted=outer.is_preformatted or tag == "pre",
        closing="item" if is_row or tag == "li" else "passage",
    )


def _kinds(element: Element) -> Iterator[str]:
    """A word of `epub:type` comes twice: also with "type:", since a class may mean other things."""
    for word in element.get("epub:type", "").split():
        yield from (word, f"type:{word}")
    classes = "" if element.tag == "body" else element.get("class", "")  # those style the page
    yield from f"{element.get('role', '')} {classes}".lower().split()


def _math_sign(element: Element) -> str:
    """What is written before this part of a formula, on one line."""
    parent = element.getparent()
    sign = "" if parent is None or parent[0] is element else _MATH_SIGNS.get(parent.tag, "")
    return f"{sign}√" if element.tag == "msqrt" else sign


def _level(element: Element) -> int:
    return int(found[1]) if (found := re.fullmatch("h([1-6])", str(element.tag))) else 0


def _text_of(element: Element) -> str:
    return "".join(map(str, element.itertext()))
