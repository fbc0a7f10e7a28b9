"""Results go to standard output; progress, notices and warnings to standard error."""

import json
import logging
import os
import shlex
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
from rich.console import Console
from rich.progress import (
    BarColumn,
    DownloadColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    SpinnerColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.table import Table
from rich.text import Text

from voiceclone_cli.events import Listener

# Without markup, a file called "[red].wav" is printed as it is named.
stdout = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
stderr = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_json(result: object) -> None:
    """In ASCII, which any pipe and any path survive. Paths become strings, and NaN null."""
    text = json.dumps(msgspec.to_builtins(result, enc_hook=str))
    print(json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2))


def print_result(result: object, as_json: bool, summary: str) -> None:
    if as_json:
        print_json(result)
    else:
        stdout.print(summary)


def print_next(*arguments: object) -> None:
    """The command to type next, quoted for this system's shell."""
    words = ["voiceclone", *map(str, arguments)]
    stdout.print(
        f"Next: {subprocess.list2cmdline(words) if os.name == 'nt' else shlex.join(words)}"
    )


def print_error(message: object) -> None:
    stderr.print(Text.assemble(("error: ", "bold red"), str(message)))


def progress_bar(amount: ProgressColumn | None = None) -> Progress:
    """A bar that draws on a terminal only, and leaves nothing behind."""
    return Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        amount or MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
    )


def stage_line(bar: Progress) -> Listener:
    stages = {"Starting": bar.add_task("Starting", total=None)}

    def show(stage: str, done: int, total: int | None, similarity: float | None) -> None:
        if stage not in stages:  # a new task, so that the time left is of this stage alone
            bar.remove_task(stages.popitem()[1])
            stages[stage] = bar.add_task(stage, total=total, completed=done)
        label = stage if similarity is None else f"{stage}: similarity {similarity:.2f}"
        bar.update(stages[stage], completed=done, description=label)

    return show


@contextmanager
def counting(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar for one piece of work. Yields what to tell how much is done, and of how much."""
    with progress_bar() as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def counting_bytes(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    with progress_bar(DownloadColumn()) as bar:
        task = bar.add_task(description, total=total)
        yield lambda count: bar.advance(task, count)


class NoticeHandler(logging.Handler):
    """Shows what the package logs: notices as they are, and each warning once, with a label."""

    def __init__(self) -> None:
        super().__init__()
        self._warned: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno < logging.WARNING:
            stderr.print(message)
        elif message not in self._warned:
            self._warned.add(message)
            stderr.print(Text.assemble(("warning: ", "yellow"), message))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is a label; the others are figures."""
    table = Table(box=None, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(title, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    stdout.print(table, soft_wrap=False)


def figure(value: float | None, form: str) -> str:
    return "-" if value is None else form.format(value)
