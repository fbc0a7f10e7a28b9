"""How long work tells of its progress, and how it is told to stop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple


class Progress(NamedTuple):
    stage: str  # what is being done, in words for people
    done: int = 0
    total: int | None = None
    similarity: float | None = None  # the latest, while a voice is fitted


# What the public functions take: a function of those four fields.
Listener = Callable[[str, int, int | None, float | None], None]


class CancelledError(Exception):
    """The work stopped because it was asked to."""


@dataclass(frozen=True)
class Events:
    listener: Listener | None = None
    is_cancelled: Callable[[], bool] = lambda: False

    def report(self, progress: Progress) -> None:
        """Work reports only where it is safe to stop, so this is also where it stops."""
        if self.listener:
            self.listener(*progress)
        if self.is_cancelled():
            raise CancelledError
