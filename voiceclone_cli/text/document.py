"""A text as it is read aloud, whatever file it came from."""

from typing import Literal, NamedTuple


class Block(NamedTuple):
    """A paragraph, a heading, a list's item or a table's row. No chunk of speech spans two."""

    text: str  # without markup, but with numbers and the like as written. It may hold marks.
    kind: Literal["paragraph", "heading"] = "paragraph"
    after_break: bool = False  # it follows a scene break, such as * * *
    start: float | None = None  # in seconds, for a subtitle's cue


Document = list[Block]
