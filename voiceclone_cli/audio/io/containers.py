"""Finding the recordings in a file whose headers would mislead libsndfile.

libsndfile stops after the first of several joined recordings, and trusts a length that a crashed
recorder never updated. This module only parses headers; libsndfile still decodes each part.
"""

import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from voiceclone_cli.base.errors import InputError

MAX_PARTS = 1000
CUT_OFF = "the file is cut off"

_OGG_FIRST_PAGE = re.compile(rb"OggS\0\x02\0{8}")
_FLAC_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")
_OGG_HEADER = 27  # bytes, of which the last counts the segment lengths that follow
_OGG_LAST = 4  # the flag of a stream's last page
# How each begins, its byte order, and the chunk that holds its samples.
_CHUNKED: list[tuple[re.Pattern[bytes], Literal["little", "big"], bytes]] = [
    (re.compile(rb"RIFF....WAVE", re.DOTALL), "little", b"data"),
    (re.compile(rb"RIFX....WAVE", re.DOTALL), "big", b"data"),
    (re.compile(rb"FORM....AIF[FC]", re.DOTALL), "big", b"SSND"),
]
_CHUNK_NAME = re.compile(rb"[\w ]{4}")
_TAG = re.compile(rb"\0?(ID3[\x02-\x04]\0|APETAGEX)")
_NOT_ZERO = re.compile(rb"[^\0]")
_MAX_CHUNKS = 1000
_SLACK = 512  # bytes of padding or of a tag, which programs leave after the samples
_UNKNOWN_LENGTH = 0x7F000000  # a program that writes to a pipe states this much or more


@dataclass(frozen=True)
class Part:
    """The bytes of one recording."""

    start: int
    stop: int
    correction: tuple[int, bytes] | None = None  # an offset in the part, and the bytes to put there
    fault: str | None = None


def find_parts(path: Path, name: Path) -> list[Part]:
    size = path.stat().st_size
    with path.open("rb") as file:
        try:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except (OSError, ValueError):  # empty, or beyond a cap on memory; the decoder will say
            return [Part(0, size)]
    with content:
        if content[:4] == b"OggS":
            found = _ogg_links(content)
        elif content[:4] == b"fLaC":
            found = _between((m.start() for m in _FLAC_START.finditer(content, 1)), size)
        else:
            found = _chunked_parts(content)
        parts = list(islice(found, MAX_PARTS + 1))
        del found  # an unfinished search would keep the map open
    if len(parts) > MAX_PARTS:
        raise InputError(f"{name} joins over {MAX_PARTS} recordings. Export it again as one.")
    return parts


def _between(cuts: Iterator[int], size: int) -> Iterator[Part]:
    start = 0
    for cut in cuts:
        yield Part(start, cut)
        start = cut
    yield Part(start, size)


def _ogg_links(content: mmap.mmap) -> Iterator[Part]:
    """The links of a chained Ogg. Each opens with a run of first pages, one for each stream."""
    firsts = (match.start() for match in _OGG_FIRST_PAGE.finditer(content, 1))
    cuts = (at for at in firsts if not _OGG_FIRST_PAGE.match(content, _last_page(content, at)))
    for link in _between(cuts, len(content)):
        page = _last_page(content, link.stop)
        table = page + _OGG_HEADER
        body = table + sum(content[table - 1 : table])
        is_whole = body + sum(content[table:body]) <= link.stop and content[page + 5] & _OGG_LAST
        yield link if is_whole else Part(link.start, link.stop, fault=CUT_OFF)


def _last_page(content: mmap.mmap, before: int) -> int:
    return max(content.rfind(b"OggS\0", 0, before), 0)


def _chunked_parts(content: mmap.mmap) -> Iterator[Part]:
    start = 0
    while start < len(content):
        yield (part := _chunked_part(content, start))
        start = part.stop


def _chunked_part(content: mmap.mmap, start: int) -> Part:
    """The WAV or AIFF that begins at `start`. Anything else is left as it is."""
    size = len(content)
    rest = Part(start, size)
    if not (kind := next((kind for kind in _CHUNKED if kind[0].match(content, start)), None)):
        return rest
    opening, order, samples = kind

    def chunks(at: int) -> Iterator[tuple[int, int]]:
        for _ in range(_MAX_CHUNKS):
            if not _CHUNK_NAME.match(content, at) or opening.match(content, at):
                return
            end = at + 8 + int.from_bytes(content[at + 4 : at + 8], order)
            yield at, end
            at = after_padding(end)

    def after_padding(end: int) -> int:
        return end + (content[end : end + 1] == b"\0")  # not every program pads an odd chunk

    at, end = next(((a, e) for a, e in chunks(start + 12) if content[a : a + 4] == samples), (0, 0))
    if not at:
        return rest
    stated, present = end - at - 8, size - at - 8
    if stated > present:
        is_cut = stated < _UNKNOWN_LENGTH and stated - present > _SLACK
        return Part(start, size, fault=CUT_OFF if is_cut else None)
    last = max((stop for _, stop in chunks(after_padding(end)) if stop <= size), default=end)
    if following := opening.search(content, last, last + _SLACK):
        return Part(start, following.start())
    # Samples can spell a chunk's name by chance, but hardly a chain of chunks that ends the file.
    if size - last <= _SLACK or _TAG.match(content, last) or not _NOT_ZERO.search(content, last):
        return rest
    correction = (at + 4 - start, min(present, 2**32 - 1).to_bytes(4, order))
    return Part(start, size, correction, "its header states less, as when a recorder has crashed")
