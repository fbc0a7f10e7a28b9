"""`voiceclone say`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.cli.console import counting, print_result
from voiceclone_cli.cli.options import ConfigFile, Json, Presets, SpeechModel, Threads
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import decode_text, read_stream


def say(
    text: Annotated[str, typer.Argument(metavar="TEXT", help="The words; - reads standard input.")],
    voice: Annotated[
        str | None, typer.Option(metavar="FILE_OR_PRESET", help="A voice file or a preset's name.")
    ] = None,
    model: SpeechModel = None,
    presets: Presets = None,
    lang: Annotated[
        str | None, typer.Option(metavar="L", help="The text's language, such as en or ko.")
    ] = None,
    speed: Annotated[
        float | None, typer.Option(metavar="X", help="From 0.5 to 2; higher is faster.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: speech.wav.")
    ] = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Speak a text. A voice file brings the name of its model with it.

    \b
    Example:
      voiceclone say "Hello there." --voice me.json
      voiceclone say - --voice me.json -o story.flac < story.txt
    """
    from voiceclone_cli.api.say import say as run

    if text == "-":
        text = decode_text(read_stream(sys.stdin.buffer, "Standard input"), "Standard input")
    elif text.lower().endswith(".txt") and os.path.isfile(text):
        raise InputError(f"{text} is a file. To speak what it holds: voiceclone say - < FILE")
    with counting("Speaking") as progress:
        result = run(
            text,
            output,
            voice=voice,
            model=model,
            presets=presets,
            lang=lang,
            speed=speed,
            config=config,
            threads=threads,
            progress=progress,
        )
    summary = f"Wrote {result.output}: {result.seconds:.2f} s, by {result.model} as {result.voice}."
    print_result(result, json, summary, result.passed_over)
