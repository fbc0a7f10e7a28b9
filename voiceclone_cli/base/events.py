"""Progress, notices and cancellation: how long work talks to its caller."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from voiceclone_cli.base.errors import CancelledError
from voiceclone_cli.base.remedies import Remedy, with_remedies

NoticeKind = Literal[
    "info",  # nothing is wrong
    "consent",  # the reminder to copy only a voice whose owner agrees
    "left out",  # part of the input is not used
    "stand-in",  # something weaker takes the place of what could not be had
    "poor input",  # it is used, but the result will suffer
    "kept",  # a file that was in the way has another name now
    "unfinished",  # work stopped early, and can go on
    "failed",  # one part failed, and the rest goes on
]


class Progress(NamedTuple):
    stage: str  # what is being done, in words for people
    done: int = 0
    total: int | None = None
    similarity: float | None = None  # the latest, while a voice is fitted
    in_bytes: bool = False


class Notice(NamedTuple):
    kind: NoticeKind
    message: str
    remedies: tuple[Remedy, ...] = ()

    @property
    def is_warning(self) -> bool:
        return self.kind not in ("info", "consent")

    def __str__(self) -> str:
        return with_remedies(self.message, self.remedies)


def _log(notice: Notice) -> None:
    level = logging.WARNING if notice.is_warning else logging.INFO
    logging.getLogger("voiceclone_cli").log(level, "%s", notice)


@dataclass(frozen=True)
class Events:
    """The caller's side of long work. By default, notices go to the `voiceclone_cli` logger."""

    on_progress: Callable[[Progress], object] = lambda progress: None
    on_notice: Callable[[Notice], object] = _log
    is_cancelled: Callable[[], bool] = lambda: False

    def report(self, progress: Progress) -> None:
        """Pass on `progress`, then raise `CancelledError` if the caller wants to stop."""
        self.on_progress(progress)
        if self.is_cancelled():
            raise CancelledError

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Make these the events that `notify` and `current_events` use in this block."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Events] = ContextVar("events", default=Events())  # noqa: B039 (it is frozen)


def current_events() -> Events:
    """The running command's events, for code that is not handed them."""
    return _current.get()


def notify(kind: NoticeKind, message: str, *remedies: Remedy) -> None:
    current_events().on_notice(Notice(kind, message, remedies))


@contextmanager
def collecting_warnings() -> Iterator[list[Notice]]:
    """Yield a list that fills with this block's warnings, each once. They are also passed on."""
    outer = current_events()
    warnings: list[Notice] = []

    def collect(notice: Notice) -> None:
        if notice.is_warning and notice not in warnings:
            warnings.append(notice)
        outer.on_notice(notice)

    with replace(outer, on_notice=collect).listening():
        yield warnings
