"""Saying how large a download is, and showing how far it has come."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.2

Advance = Callable[[int], object]  # hears how many more bytes have arrived
Bar = Callable[[str, int | None], AbstractContextManager[Advance]]  # (label, bytes in all)


@contextmanager
def _plain_bar(label: str, size: int | None) -> Iterator[Advance]:
    from tqdm import tqdm

    with tqdm(desc=label, total=size, unit="B", unit_scale=True, leave=False, disable=None) as bar:
        yield bar.update


# Any command may find that it has to download, so the command line sets its own bar once, here.
download_bar: ContextVar[Bar] = ContextVar("download_bar", default=_plain_bar)


def downloading(name: str, origin: str, size: int | None) -> AbstractContextManager[Advance]:
    amount = f"{max(size / 1e6, 0.1):.{0 if size >= 1e7 else 1}f} MB" if size else "size unknown"
    logger.info("Downloading %s (%s) from %s.", name, amount, origin)
    return download_bar.get()(f"Downloading {name}", size or None)


@contextmanager
def downloading_into(folder: Path, name: str, origin: str, size: int) -> Iterator[None]:
    """Show a download's progress by how much `folder` grows during the block."""
    before, done = _bytes_in(folder), threading.Event()

    def watch(advance: Advance) -> None:
        most, is_last = before, False
        while not is_last:
            is_last = done.wait(_POLL_SECONDS)
            grown = max(_bytes_in(folder) - most, 0)
            advance(grown)
            most += grown

    with downloading(name, origin, size) as advance:
        (watcher := threading.Thread(target=watch, args=(advance,))).start()
        try:
            yield
        finally:
            done.set()
            watcher.join()


def _bytes_in(folder: Path) -> int:
    with suppress(OSError):  # a file was renamed as it was counted
        return sum(
            p.stat().st_size for p in folder.rglob("*") if p.is_file() and not p.is_symlink()
        )
    return 0
