"""Where a text can be cut without harm to how it is read."""

import re
from collections.abc import Callable

CONTEXT = 40  # characters on each side of a cut that can change how a word is read

# A title, an initial, or a capitalised word with no stop after it.
_PART_OF_A_NAME = re.compile(
    r"(?<![\w'’])(?:(?:Mrs?|Ms|Dr|Prof|Sra?|St|[A-HJ-ZÀ-Þ])\.|[A-ZÀ-Þ]\w*)\s+$"
)


def may_cut(text: str, at: int, spoken: Callable[[str], str]) -> bool:
    """Whether names stay whole, and both sides are `spoken` apart as they are together.

    "Mr. | Hartley" and "No. | 5" may not be cut.
    """
    before, after = text[max(at - CONTEXT, 0) : at], text[at : at + CONTEXT]
    if after[:1].isupper() and _PART_OF_A_NAME.search(before):
        return False
    return spoken(before + after).split() == spoken(before).split() + spoken(after).split()
