"""Results go to standard output; progress, notices and warnings to standard error."""

import logging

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
from rich.text import Text

# Without markup, a file called "[red].wav" is printed as it is named.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(result: object) -> None:
    """Print dataclasses, structs and plain values. Paths become strings."""
    print(msgspec.json.format(msgspec.json.encode(result, enc_hook=str)).decode())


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
