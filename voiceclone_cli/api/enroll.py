"""Recordings to a voice file."""

from pathlib import Path

from voiceclone_cli.base.input import rereading_pipes
from voiceclone_cli.base.output import claiming
from voiceclone_cli.config.options import command
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.result import Enrolled
from voiceclone_cli.enrollment.run import run
from voiceclone_cli.enrollment.sources import name_of


@command(EnrollOptions)
def enroll(options: EnrollOptions) -> Enrolled:
    """Fit a voice to recordings of one person. Write its file, and a preview beside it.

    Another person's clips are left out. On Ctrl-C or a non-finite loss, the best voice so far is
    written before the exception goes on, unless it would replace a finished one.
    """
    # Before the model is known, and with it the suffix, so that a second run is refused at once.
    default = "".join(f"{name_of(source)}.*" for source in options.sources[:1])
    with rereading_pipes(), claiming(Path(options.output or default or "voice")):
        return run(options)
