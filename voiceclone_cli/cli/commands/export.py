"""`voiceclone export`"""

from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.cli.console import call, print_result
from voiceclone_cli.cli.options import ConfigFile, Json, Threads, turning_off

_TARGETS = (
    "kokoro-onnx, sherpa-onnx, kokoro-js, kokoro, kokoro-fastapi, mlx-audio, supertonic,"
    " speech-dispatcher, or voiceclone for the voice as one file."
)
_MODEL = "A text-to-speech model's name or folder. For kokoro-fastapi, its kokoro-v1_0.pth."


def export(
    voice: Annotated[str, typer.Argument(metavar="VOICE", help="A voice file.")],
    target: Annotated[str, typer.Option("--for", metavar="TARGET", help=_TARGETS)],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write into.")
    ],
    quantized: Annotated[
        bool, typer.Option("--quantized", help="Copy Kokoro's 8-bit model: 92 MB, not 326 MB.")
    ] = False,
    model: Annotated[str | None, typer.Option(metavar="M", help=_MODEL)] = None,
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
