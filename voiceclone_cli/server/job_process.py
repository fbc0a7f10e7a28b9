"""A job's own process. It reads an `Order` and writes `Report`s, as lines of JSON.

When its input closes, the server has cancelled it or has died, so it saves its work and stops.
"""

import faulthandler
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any, Literal

import msgspec

import voiceclone_cli
from voiceclone_cli.base.errors import CancelledError, VoicecloneError
from voiceclone_cli.base.events import Events, Notice, Progress
from voiceclone_cli.config.settings import Config

FREE_MEMORY = "Close other programs, and try again."

Command = Literal["enroll", "narrate"]


class Order(msgspec.Struct):
    command: Command
    arguments: dict[str, Any]
    settings: Config


class Report(msgspec.Struct, omit_defaults=True):
    """One of these is set."""

    progress: Progress | None = None
    notice: Notice | None = None
    error: Notice | None = None
    result: Any = None


def main(niceness: int) -> None:
    if hasattr(os, "nice"):
        os.nice(niceness)  # before any thread starts, since on Linux each has its own
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to act on
    faulthandler.enable()  # so that a crash in a library says where it was
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints is taken for a report
    order = msgspec.json.decode(sys.stdin.buffer.readline(), type=Order)
    watcher = threading.Thread(target=os.read, args=(0, 1), daemon=True)
    watcher.start()

    def send(**fields: Any) -> None:
        with suppress(OSError):  # the server has died
            reports.write(msgspec.json.encode(Report(**fields), enc_hook=_plain) + b"\n")
            reports.flush()

    events = Events(
        on_progress=lambda progress: send(progress=progress),
        on_notice=lambda notice: send(notice=notice),
        is_cancelled=lambda: not watcher.is_alive(),
    )
    command = getattr(voiceclone_cli, order.command)
    try:
        send(result=command(**order.arguments, config=order.settings, events=events))
    except VoicecloneError as error:
        send(error=Notice("failed", error.message, error.remedies))
    except MemoryError:
        send(error=Notice("failed", f"The work ran out of memory. {FREE_MEMORY}"))
    except CancelledError:
        pass


def _plain(value: Any) -> object:
    """A path as a string, and one of NumPy's numbers as Python's."""
    return os.fspath(value) if isinstance(value, os.PathLike) else value.item()


if __name__ == "__main__":
    main(int(sys.argv[1]))
