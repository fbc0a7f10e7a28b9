"""The `voiceclone` program: its commands, and how failures become exit codes."""

import io
import logging
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Annotated

import typer

from voiceclone_cli.base import remedies
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.cli.commands.analyze import analyze
from voiceclone_cli.cli.commands.compare import compare
from voiceclone_cli.cli.commands.enroll import enroll
from voiceclone_cli.cli.commands.export import export
from voiceclone_cli.cli.commands.gap_matrix import gap_matrix
from voiceclone_cli.cli.commands.gradcheck import gradcheck
from voiceclone_cli.cli.commands.models import models
from voiceclone_cli.cli.commands.narrate import narrate
from voiceclone_cli.cli.commands.record import record
from voiceclone_cli.cli.commands.say import say
from voiceclone_cli.cli.commands.serve import serve
from voiceclone_cli.cli.commands.studio import studio
from voiceclone_cli.cli.commands.vocode import vocode
from voiceclone_cli.cli.commands.voices import voices
from voiceclone_cli.cli.console import NoticeHandler, as_flag, print_error

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

_SPEECH = (studio, record, enroll, say, narrate, voices, export, serve, compare)
for _command in (*_SPEECH, vocode, analyze, gradcheck, gap_matrix):
    app.command()(_command)
app.add_typer(models, name="models")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"voiceclone {version('voiceclone-cli')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Give a frozen text-to-speech model a new voice, on a CPU.

    \b
    Example:
      voiceclone enroll me.wav
      voiceclone say "Hello there." --voice me
    """


@contextmanager
def _stopping_as_on_ctrl_c() -> Iterator[None]:
    """For `kill`, a container that is stopped, and a terminal that is closed."""
    with ExitStack() as restore:
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            is_unclaimed = signal.getsignal(number) is signal.SIG_DFL  # nohup ignores SIGHUP
            if is_unclaimed and threading.current_thread() is threading.main_thread():
                signal.signal(number, signal.default_int_handler)
                restore.callback(signal.signal, number, signal.SIG_DFL)
        yield


def main(arguments: list[str] | None = None) -> None:
    """Exit 0 is success, 1 a failed check or run, 2 bad input."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot hold every file name
        sys.stdout.reconfigure(errors="backslashreplace")
    logger, handler = logging.getLogger("voiceclone_cli"), NoticeHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    remedies.spell_option = as_flag
    try:
        with _stopping_as_on_ctrl_c():
            app(arguments, prog_name="voiceclone")
    except (VoicecloneError, OSError) as error:  # such as a full disk behind standard output
        print_error(error)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        print_error("Out of memory. Use shorter input or fewer --threads.")
        sys.exit(1)
    finally:
        logger.removeHandler(handler)
        remedies.spell_option = remedies.as_keyword
