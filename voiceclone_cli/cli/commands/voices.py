"""`voiceclone voices`"""

from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.cli.console import call, print_json, print_table, stdout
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

    listing = call(run, locals())
    if json:
        print_json(listing)
        return
    if not listing.voices:
        stdout.print("There are no voices yet. Make one with `voiceclone enroll`.")
        return
    rows = []
    for voice in listing.voices:
        origin = voice.file.name if voice.file else "preset"
        origin += "" if voice.finished else " (unfinished)"
        rows.append(
            (voice.name, voice.model, voice.language, "yes" if voice.adapted else "no", origin)
        )
    print_table(("Voice", "Model", "Language", "Adapted", "From"), rows, justify="left")
