"""`voiceclone compare`"""

from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.cli.console import figure, print_json, print_table, stdout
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
    from voiceclone_cli.api.compare import compare as run

    paths = [input_path(path) for path in (first, *others)]
    result = run(paths, speaker_encoder=speaker_encoder, config=config, threads=threads)
    if json:
        print_json(result)
        return
    score = score_name(result.speaker_encoder)
    print_table(
        ("Recording", score, "Pitch", "Semitones"),
        (
            (
                str(row.file),
                f"{row.similarity:.2f}",
                figure(row.pitch, "{:.0f} Hz"),
                figure(row.semitones, "{:+.1f}"),
            )
            for row in result.recordings
        ),
    )
    stdout.print(f"{score} by {result.speaker_encoder}: {result.meaning}.")
