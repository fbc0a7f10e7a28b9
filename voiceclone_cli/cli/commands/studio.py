"""`voiceclone studio`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.cli.console import call, print_result, stderr
from voiceclone_cli.cli.options import (
    ConfigFile,
    Json,
    Presets,
    SpeakerEncoder,
    SpeechModel,
    Threads,
    turning_off,
)


def studio(
    voices: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where all is kept. Default: Voices, in your home."),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes a free one.")
    ] = 0,
    browser: Annotated[bool, turning_off("--no-browser", "Only print the address.")] = False,
    model: SpeechModel = None,
    speaker_encoder: SpeakerEncoder = None,
    presets: Presets = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Make a voice, and speak with it, in your browser.

    \b
    Example:
      voiceclone studio
    """
    flags = dict(locals())
    for package in ("starlette", "uvicorn"):
        require_extra("studio", package, "`studio`")
    from voiceclone_cli.studio.run import open_studio

    os.umask(0o077)  # whatever the studio or its jobs write is private
    opened = call(open_studio, flags)
    print_result({"url": opened.url, "voices": opened.home.parent}, json, opened.url)
    sys.stdout.flush()
    stderr.print(f"Your voices are in {opened.home.parent}. Leave this window open. Ctrl-C stops.")
    if browser:
        opened.open_in_browser()
    opened.run()
