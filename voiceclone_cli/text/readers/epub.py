"""EPUB 2 and 3. The spine gives the order, and the contents' anchors the chapters."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from lxml import etree

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.names import folded
from voiceclone_cli.formats.bounded import Archive, open_binary, parsing
from voiceclone_cli.text.readers.html import Element, hidden_classes, mark_note, parse, read_page
from voiceclone_cli.text.readers.source import (
    MOST_MARKUP_BYTES,
    Omission,
    Passage,
    Source,
    check_tags,
)

Place = tuple[str, str]  # a member of the zip, and an id in it or ""


def epub_source(path: Path) -> Source:
    with open_binary(path) as file, parsing(str(path), "EPUB"):
        return _Epub(Archive(file, str(path), MOST_MARKUP_BYTES)).source()


class _Epub:
    def __init__(self, archive: Archive) -> None:
        self._archive, self._tags = archive, 0
        # Links often differ from the members' names in case or in Unicode form.
        self._members = {folded(name): name for name in archive.names}
        container = next((n for n in self._members if n.endswith("meta-inf/container.xml")), None)
        if container is None:
            raise LookupError("it has no META-INF/container.xml")
        self._root = container.removesuffix("meta-inf/container.xml")  # a folder, if zipped by hand
        self._encrypted: set[str] = set()
        if (listing := f"{self._root}meta-inf/encryption.xml") in self._members:
            ciphers = self._xml(listing).iter("{*}CipherReference")
            self._encrypted = {_place(self._root, c.get("URI", ""))[0] for c in ciphers}
        rootfile = self._xml(container).findall(".//{*}rootfile")[0]
        self._name = _place(self._root, rootfile.get("full-path", ""))[0]
        self._package = self._xml(self._name)
        self._items = {item.get("id"): item for item in self._package.iter("{*}item")}

    def source(self) -> Source:
        passages, anchors = self._spine()
        for place, title in self._contents():
            # A link to an id that is not there still says that its file is a chapter.
            at = anchors.get(place, anchors.get((place[0], "")))
            while at is not None and at < len(passages):
                if passages[at].omission not in (Omission.FURNITURE, Omission.PICTURES):
                    # The later entry wins, since the earlier led to a picture or is its parent.
                    if place in anchors or passages[at].opens is None:
                        passages[at].opens = title
                    break
                at += 1
        titles, languages = self._stated("title"), self._stated("language")
        author = ", ".join(self._stated("creator"))
        return Source(passages, "".join(titles[:1]), author, "".join(languages[:1]), self._cover())

    def _spine(self) -> tuple[list[Passage], dict[Place, int]]:
        """The passages of all files, and the index of the one at each anchor."""
        sheets = [self._file(i) for i in self._items.values() if i.get("media-type") == "text/css"]
        styles = [self._read(name).decode(errors="replace") for name in sheets if self._has(name)]
        hidden = frozenset().union(*map(hidden_classes, styles))
        passages: list[Passage] = []
        anchors: dict[Place, int] = {}
        note_links = []
        for reference in self._package.iter("{*}itemref"):
            item = self._items.get(reference.get("idref"))
            if item is None or item.get("media-type", "").startswith("image/"):
                continue
            if (name := self._file(item), "") in anchors:
                continue
            page, start = read_page(self._html(name), hidden), len(passages)
            anchors |= {(name, id_): start + at for id_, at in (page.anchors | {"": 0}).items()}
            note_links += [(start + at, _place(name, to), mark) for at, to, mark in page.note_links]
            for passage in page.passages:
                passage.opens_file = passage is page.passages[0]
                if "nav" in item.get("properties", "").split():
                    passage.omission = Omission.CONTENTS
                elif reference.get("linear") == "no":
                    passage.omission = passage.omission or Omission.OUTSIDE
            passages += page.passages
        for at, place, mark in note_links:
            mark_note(passages, at, anchors.get(place), mark)
        return passages, anchors

    def _contents(self) -> Iterator[tuple[Place, str]]:
        """Where each entry leads, with its title. EPUB 3's list comes before EPUB 2's."""
        if name := self._find("properties", "nav"):
            lists = [nav for root in self._html(name) for nav in root.iter("nav")]
            lists.sort(key=lambda nav: "toc" not in nav.get("epub:type", ""))
            if links := [a for nav in lists[:1] for a in nav.iter("a") if a.get("href")]:
                yield from ((_place(name, a.get("href", "")), _words(a)) for a in links)
                return
        if name := self._find("media-type", "application/x-dtbncx+xml"):
            for point in self._xml(name).iter("{*}navPoint"):
                if (content := point.find("{*}content")) is not None:
                    title = point.findtext("{*}navLabel/{*}text") or ""
                    yield _place(name, content.get("src", "")), title.strip()

    def _cover(self) -> bytes | None:
        named = [m.get("content") for m in self._package.findall(".//{*}meta[@name='cover']")]
        pictures = [i for i in self._items.values() if i.get("media-type", "").startswith("image/")]
        covers = [
            *(i for i in pictures if "cover-image" in i.get("properties", "")),
            *(i for i in pictures if i.get("id") in named),
            *(i for i in pictures if "cover" in self._file(i)),
        ]
        return next((self._read(n) for n in map(self._file, covers) if self._has(n)), None)

    def _stated(self, field: str) -> list[str]:
        found = self._package.iter(f"{{*}}{field}", f"{{*}}{field.title()}")
        return list(filter(None, map(_words, found)))

    def _find(self, attribute: str, word: str) -> str | None:
        items = (item for item in self._items.values() if word in item.get(attribute, "").split())
        return next(filter(self._has, map(self._file, items)), None)

    def _file(self, item: Element) -> str:
        return _place(self._name, item.get("href", ""))[0]

    def _has(self, name: str) -> bool:
        return name in self._members and name not in self._encrypted

    def _read(self, name: str) -> bytes:
        if name in self._encrypted:
            raise InputError(
                f"{self._archive.label} is encrypted (DRM), so its text cannot be read. Ask the"
                " seller for a copy without DRM."
            )
        if name not in self._members:
            raise LookupError(f"{name} is missing")
        return self._archive.open(self._members[name]).getvalue()

    def _markup(self, name: str) -> bytes:
        content = self._read(name)
        self._tags += content.count(b"<")
        check_tags(self._tags, self._archive.label)
        return content

    def _html(self, name: str) -> list[Element]:
        return parse(self._markup(name), f"{name} in {self._archive.label}")

    def _xml(self, name: str) -> Element:
        parser = etree.XMLParser(recover=True, resolve_entities=False)
        return etree.fromstring(self._markup(name).lstrip(), parser)


def _place(origin: str, href: str) -> Place:
    """Where a link in the member `origin` leads."""
    file, _, anchor = href.partition("#")
    name = posixpath.normpath(posixpath.join(posixpath.dirname(origin), unquote(file)))
    return folded(name.lstrip("/")) if file else origin, unquote(anchor)


def _words(element: Element) -> str:
    return " ".join("".join(map(str, element.itertext())).split())
