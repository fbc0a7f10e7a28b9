"""`voiceclone analyze`"""

from pathlib import Path
from typing import Annotated

import typer

from voiceclone_cli.cli.console import call, print_json, stdout
from voiceclone_cli.cli.options import ConfigFile, Json, Threads, input_path


def analyze(
    audio: Annotated[Path, typer.Argument(help="A recording.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")
    ] = Path(),
    notes: Annotated[
        bool, typer.Option("--notes", help="Also write notes.csv, a row for each note, to edit.")
    ] = False,
    csv: Annotated[
        bool, typer.Option("--csv", help="Also write f0.csv, a row for each frame, to edit.")
    ] = False,
    refine: Annotated[
        int,
        typer.Option(
            metavar="STEPS", min=0, help="Adjust the mel until the vocoder's audio is closer."
        ),
    ] = 0,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="The NSF-HiFiGAN that the mel is for.")
    ] = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Write a recording's mel.npy and f0.npy, ready for `vocode`.

    \b
    Example:
      voiceclone analyze song.wav --notes -o song
      voiceclone analyze song.wav --refine 50 --model pc-nsf-hifigan
    """
    from voiceclone_cli.api.analyze import analyze as run

    result = call(run, locals(), audio=input_path(audio))
    if json:
        print_json(result)
        return
    pitch = f", median f0 {result.median_f0:.0f} Hz" if result.median_f0 else ""
    stdout.print(
        f"Wrote {result.mel} and {result.f0}: {result.frames} frames, {result.seconds:.2f} s,"
        f" {result.voiced_share:.0%} voiced{pitch}."
    )
    if result.notes:
        stdout.print(
            f"Wrote {result.notes}. Fill in its targets, and give it to vocode with --notes."
        )
    if result.csv:
        stdout.print(f"Wrote {result.csv}. Edit its f0 column, and give it to vocode with --f0.")
    if refined := result.refinement:
        stdout.print(
            f"Refined for {refined.model} in {refined.steps} steps: spectral distance"
            f" {refined.distance_before:.3f} to {refined.distance_after:.3f}."
        )
