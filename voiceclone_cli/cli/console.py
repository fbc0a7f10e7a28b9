"""Results go to standard output; progress, notices and warnings to standard error."""

import logging
from collections.abc import Iterable, Sequence

import msgspec
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Table
from rich.text import Text

# Without markup, a file called "[red].wav" is printed as it is named.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(result: object) -> None:
    """Print dataclasses, structs and plain values. Paths become strings."""
    print(msgspec.json.format(msgspec.json.encode(result, enc_hook=_printable)).decode())


def _printable(value: object) -> str:
    return str(value).encode(errors="backslashreplace").decode()  # a path need not be UTF-8


def print_error(message: object) -> None:
    stderr.print(Text.assemble(("error: ", "bold red"), str(message)))


def progress_bar() -> Progress:
    """A bar that draws on a terminal only, and leaves nothing behind."""
    return Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
    )


class NoticeHandler(logging.Handler):
    """Shows what the package logs: warnings with a label, notices as they are."""

    def emit(self, record: logging.LogRecord) -> None:
        label = "warning: " if record.levelno >= logging.WARNING else ""
        stderr.print(Text.assemble((label, "yellow"), record.getMessage()))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is a label; the others are figures."""
    table = Table(box=None, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(title, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    stdout.print(table, soft_wrap=False)


def print_passed_over(reasons: Iterable[str]) -> None:
    for reason in reasons:
        stdout.print(f"Passed over: {reason}")


def figure(value: float | None, form: str) -> str:
    return "-" if value is None else form.format(value)
