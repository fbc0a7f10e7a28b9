"""Names, as file systems compare them and as messages list them."""

import difflib
import os
import shlex
import subprocess
import unicodedata
from collections.abc import Iterable, Sequence


def folded(name: str) -> str:
    """`name` without case or Unicode variants, which some file systems ignore."""
    return unicodedata.normalize("NFC", name).casefold()


def some_of(names: Sequence[str], most: int = 6) -> str:
    more = f" and {len(names) - most} more" if names[most:] else ""
    return ", ".join(names[:most]) + more


def shell_line(*arguments: object) -> str:
    """A command's arguments, quoted for this system's shell."""
    words = list(map(str, arguments))
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the known names, or else all of them."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
