"""A text as it is read aloud, whatever file it came from."""

import re
from typing import Literal, NamedTuple

_CLOSED = re.compile(r"""[.!?:;,…—。！？।]["”’')]*$""")


class Block(NamedTuple):
    """A paragraph, a heading, a list's item or a table's row. No chunk of speech spans two."""

    text: str  # without markup, but with numbers and the like as written. It may hold marks.
    kind: Literal["paragraph", "heading"] = "paragraph"
    after_break: bool = False  # it follows a scene break, such as * * *
    slot: tuple[float, float] | None = None  # a subtitle's start and end, in seconds
    level: int = 0  # of a heading, where the text states it: 1 is the highest


Document = list[Block]


def closed(words: str) -> str:
    """Add a full stop if there is none, so that the voice falls at the end of a heading or item."""
    return words if not words or _CLOSED.search(words) else f"{words}."
