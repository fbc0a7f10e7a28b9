"""Saying how large a download is, and showing how far it has come."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

logger = logging.getLogger(__name__)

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
