"""`voiceclone record`"""

import os
import sys
import textwrap
import threading
from pathlib import Path
from typing import Annotated

import typer
from rich.live import Live
from rich.text import Text

from voiceclone_cli.base.events import Events
from voiceclone_cli.cli.console import call, print_json, print_next, stderr, stdout
from voiceclone_cli.cli.options import ConfigFile, Json, Threads

_METER_DB, _METER_WIDTH = 60, 30
_TOO_LOUD_DB = -1


def record(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Default: recording.wav."),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="L", help="The language of the passage.")
    ] = None,
    text: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A passage of your own.")
    ] = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Record a passage to enroll from. Its words go in a .txt beside the audio.

    \b
    Example:
      voiceclone record -o me.wav
    """
    from voiceclone_cli.api import record as api

    stopped, display = threading.Event(), Live(console=stderr, transient=True)

    def show(passage: str) -> None:
        lines = textwrap.indent(textwrap.fill(passage, min(stderr.width - 4, 76)), "  ")
        stderr.print(f"Read this aloud in your everyday voice, in a quiet room:\n\n{lines}\n")
        if sys.stdin.isatty():
            stderr.print("Press Enter to start. It stops when you do, or at the next Enter.")
            sys.stdin.readline()
            threading.Thread(target=stop_at_enter, daemon=True).start()
        if stderr.is_terminal:
            display.start()

    def meter(decibels: float) -> None:
        display.update(_level(decibels), refresh=True)

    def stop_at_enter() -> None:
        os.read(sys.stdin.fileno(), 1024)  # a thread that waits in sys.stdin would block the exit
        stopped.set()

    try:
        # Plain events, since a progress bar would draw over the prompt and the meter.
        result = call(api.record, locals(), is_stopped=stopped.is_set, events=Events())
    finally:
        display.stop()
    if json:
        print_json(result)
        return
    stdout.print(f"Wrote {result.audio} ({result.seconds:.0f} s) and {result.transcript}.")
    print_next("enroll", result.audio, *(("--lang", lang) if lang else ()))


def _level(decibels: float) -> Text:
    lit = min(max(round(_METER_WIDTH * (1 + decibels / _METER_DB)), 0), _METER_WIDTH)
    is_too_loud = decibels > _TOO_LOUD_DB
    return Text.assemble(
        "Recording [",
        (("#" * lit).ljust(_METER_WIDTH), "red" if is_too_loud else "green"),
        f"] {max(decibels, -99):3.0f} dB",
        "  too loud" if is_too_loud else "",
    )
