"""Results go to standard output; progress, notices and warnings to standard error."""

import inspect
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
from rich.console import Console, JustifyMethod
from rich.progress import (
    BarColumn,
    DownloadColumn,
    MofNCompleteColumn,
    ProgressColumn,
    SpinnerColumn,
    Task,
    TextColumn,
    TimeRemainingColumn,
)
from rich.progress import Progress as Bar
from rich.table import Table
from rich.text import Text

from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.base.names import shell_line

Result = TypeVar("Result")

_IRREGULAR_FLAGS = {"output": "-o", "components": "--component"}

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
    stdout.print(f"Next: {shell_line('voiceclone', *arguments)}")


def as_flag(option: str, value: object) -> str:
    """An option of the Python API, as it is typed on the command line."""
    flag = _IRREGULAR_FLAGS.get(option) or f"--{'no-' * (value is False)}{option.replace('_', '-')}"
    return flag if value is None or isinstance(value, bool) else f"{flag} {shell_line(value)}"


def print_error(message: object) -> None:
    stderr.print(Text.assemble(("error: ", "bold red"), str(message)))


def _bar(amount: ProgressColumn) -> Bar:
    """A bar that draws on a terminal only, and leaves nothing behind."""
    return Bar(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        amount,
        TimeRemainingColumn(),
        console=stderr,
        transient=True,
        disable=not stderr.is_terminal,
    )


@contextmanager
def showing_progress() -> Iterator[Events]:
    """Yield events that draw the current stage's bar. Notices go to `NoticeHandler`."""
    with _bar(_Amount()) as bar:
        tasks = {"Starting": bar.add_task("Starting", total=None)}

        def show(progress: Progress) -> None:
            stage, done, total, similarity, in_bytes = progress
            if stage not in tasks:  # a new task, so that the time left is of this stage alone
                bar.remove_task(tasks.popitem()[1])
                tasks[stage] = bar.add_task(stage, total=total, completed=done, in_bytes=in_bytes)
            label = stage if similarity is None else f"{stage}: fit {similarity:.2f}"
            bar.update(tasks[stage], completed=done, total=total, description=label)

        yield Events(show)


def call(function: Callable[..., Result], flags: Mapping[str, Any], **changes: Any) -> Result:
    """Run a command of the API with those `flags` that it has options for, and with `changes`.

    It runs under a progress bar, unless `changes` has `events` of its own.
    """
    options = inspect.signature(function).parameters
    given = {name: value for name, value in flags.items() if name in options}
    if "events" in changes:
        return function(**given | changes)
    with showing_progress() as events:
        return function(**given | changes, events=events)


class _Amount(MofNCompleteColumn):
    def render(self, task: Task) -> Text:
        if task.total is None:
            return Text()
        return (
            DownloadColumn().render(task) if task.fields.get("in_bytes") else super().render(task)
        )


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


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], justify: JustifyMethod = "right"
) -> None:
    """The first column is a label; `justify` is for the others."""
    table = Table(box=None, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(title, justify=justify if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    stdout.print(table, soft_wrap=False)


def figure(value: float | None, form: str) -> str:
    return "-" if value is None else form.format(value)
