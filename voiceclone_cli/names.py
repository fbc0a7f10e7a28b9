"""File names, as file systems compare them and as messages list them."""

import unicodedata
from collections.abc import Sequence


def folded(name: str) -> str:
    """Equal for names that some file systems take for one."""
    return unicodedata.normalize("NFC", name).casefold()


def some_of(names: Sequence[str], most: int = 6) -> str:
    more = f" and {len(names) - most} more" if names[most:] else ""
    return ", ".join(names[:most]) + more
