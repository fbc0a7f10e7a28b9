"""Reporting a download's size, and how many of its bytes have arrived."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voiceclone_cli.base.errors import CancelledError
from voiceclone_cli.base.events import Progress, current_events, notify

_POLL_SECONDS = 0.2


def announce(name: str, origin: str, size: int) -> Callable[[int], None]:
    """Say that a download begins. Returns what reports the bytes so far, from any thread."""
    amount = f"{max(size / 1e6, 0.1):.{0 if size >= 1e7 else 1}f} MB" if size else "size unknown"
    notify("info", f"Downloading {name} ({amount}) from {origin}.")
    events, stage = current_events(), f"Downloading {name}"
    return lambda done: events.report(
        Progress(stage, min(done, size or done), size or None, in_bytes=True)
    )


@contextmanager
def reporting_growth(folder: Path, report: Callable[[int], None]) -> Iterator[None]:
    """Report the bytes that `folder` gains during the block. A cancellation waits for its end."""
    before, ended = _bytes_in(folder), threading.Event()
    gained = 0

    def measure() -> None:
        nonlocal gained
        report(gained := max(_bytes_in(folder) - before, gained))

    def watch() -> None:
        with suppress(CancelledError):
            while not ended.wait(_POLL_SECONDS):
                measure()

    report(0)
    (watcher := threading.Thread(target=watch)).start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
    measure()


def _bytes_in(folder: Path) -> int:
    with suppress(OSError):  # a file was renamed as it was counted
        return sum(
            p.stat().st_size for p in folder.rglob("*") if p.is_file() and not p.is_symlink()
        )
    return 0
