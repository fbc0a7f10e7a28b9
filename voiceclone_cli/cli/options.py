"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="A TOML file of settings. Flags beat it."),
]
Threads = Annotated[
    int | None,
    typer.Option(
        "--threads", metavar="N", min=1, max=1024, help="Threads to use. Default: every core."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SpeechModel = Annotated[
    str | None,
    typer.Option("--model", metavar="M", help="A text-to-speech model's name or folder."),
]
SpeakerEncoder = Annotated[
    str | None,
    typer.Option("--speaker-encoder", metavar="E", help="A speaker encoder's name or ONNX file."),
]
Presets = Annotated[
    Path | None,
    typer.Option(
        "--presets", metavar="DIR", help="A folder or a pack of voices, in place of the model's."
    ),
]


def input_path(given: Path) -> Path:
    """`-` is standard input."""
    return Path("/dev/stdin") if given == Path("-") else given


def turning_off(flag: str, help: str) -> Any:
    """A flag such as --no-adapter, whose parameter is False if it is given and True if not."""
    return typer.Option(flag, help=help, callback=lambda is_given: not is_given)
