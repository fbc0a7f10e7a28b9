"""A text as it is read aloud, whatever file it came from."""

from typing import Literal, NamedTuple


class Block(NamedTuple):
    """A paragraph, a heading, a list's item or a table's row. No chunk of speech spans two."""

    text: str  # without markup, but with numbers and the like as they were written
    kind: Literal["paragraph", "heading"] = "paragraph"
    after_break: bool = False  # it follows a scene break, such as * * *


Document = list[Block]
