"""`voiceclone export`"""

from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.cli.console import call, print_result
from voiceclone_cli.cli.options import ConfigFile, Json, SpeechModel, Threads, turning_off

_TARGETS = (
    "kokoro-onnx, sherpa-onnx, kokoro-js, kokoro, kokoro-fastapi, mlx-audio, supertonic, or"
    " voiceclone for the voice as one file."
)


def export(
    voice: Annotated[str, typer.Argument(metavar="VOICE", help="A voice file.")],
    target: Annotated[str, typer.Option("--for", metavar="TARGET", help=_TARGETS)],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write into.")
    ],
    model: SpeechModel = None,
    adapter: Annotated[
        bool, turning_off("--no-adapter", "Export the voice's style alone.")
    ] = False,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Write a voice as another program loads it. Shows how to use it there.

    \b
    Example:
      voiceclone export me.bin --for kokoro-onnx -o me-onnx
    """
    from voiceclone_cli.api.export import export as run

    result = call(run, locals())
    written = f"Wrote {', '.join(map(str, result.files))}. To use it:"
    print_result(
        result, json, "\n\n".join([written, result.usage, "\n".join(result.notes)]).strip()
    )
