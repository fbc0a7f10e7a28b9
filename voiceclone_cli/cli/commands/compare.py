"""`voiceclone compare`"""

from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.cli.console import call, figure, print_json, print_table, stdout
from voiceclone_cli.cli.options import ConfigFile, Json, SpeakerEncoder, Threads, input_path
from voiceclone_cli.speaker.naming import score_name


def compare(
    first: Annotated[Path, typer.Argument(metavar="A", help="The recording to measure against.")],
    others: Annotated[list[Path], typer.Argument(metavar="B...", help="The ones to measure.")],
    speaker_encoder: SpeakerEncoder = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Measure the speaker similarity and the pitch of recordings.

    \b
    Example:
      voiceclone compare me.wav me.preview.wav speech.wav
    """
    from voiceclone_cli.api import compare as api

    result = call(api.compare, locals(), recordings=[*map(input_path, (first, *others))])
    if json:
        print_json(result)
        return
    score = score_name(result.speaker_encoder)
    print_table(
        ("Recording", score, "Pitch", "Semitones"),
        (
            (
                str(row.file),
                f"{row.spectral_match if row.similarity is None else row.similarity:.2f}",
                figure(row.pitch, "{:.0f} Hz"),
                figure(row.semitones, "{:+.1f}"),
            )
            for row in result.recordings
        ),
    )
    stdout.print(f"{score} by {result.speaker_encoder}: {result.meaning}.")
