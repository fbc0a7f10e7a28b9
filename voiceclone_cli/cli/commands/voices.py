"""`voiceclone voices`"""

from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.cli.console import print_json, stdout
from voiceclone_cli.cli.options import ConfigFile, Json, Presets, SpeechModel, Threads


def voices(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A folder of voice files.", show_default=False)
    ] = Path(),
    model: SpeechModel = None,
    presets: Presets = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """List the voice files here or in DIR, and the presets.

    \b
    Example:
      voiceclone voices ~/voices
    """
    from voiceclone_cli.api.voices import voices as run

    listing = run(folder, model=model, presets=presets, config=config, threads=threads)
    if json:
        print_json(listing)
        return
    if not listing.voices:
        stdout.print("There are no voices yet. Make one with `voiceclone enroll`.")
        return
    rows = [("Voice", "Model", "Language", "Adapted", "From")]
    for voice in listing.voices:
        origin = voice.file.name if voice.file else "preset"
        origin += "" if voice.finished else " (unfinished)"
        adapted = "yes" if voice.adapted else "no"
        rows.append((voice.name, voice.model, voice.language, adapted, origin))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        stdout.print("  ".join(map(str.ljust, row, widths)).rstrip())
