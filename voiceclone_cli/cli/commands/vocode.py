"""`voiceclone vocode`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from voiceclone_cli.cli.console import counting, print_result
from voiceclone_cli.cli.options import ConfigFile, Json, Threads


def vocode(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT", help="A mel (.npy, .npz, .mel.pt), a Supertonic latent or a recording."
        ),
    ],
    f0: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Pitch in Hz: .npy, a column, or time,frequency rows."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="A vocoder's name, file or folder.")
    ] = None,
    shift: Annotated[
        float, typer.Option(metavar="SEMITONES", help="Move the pitch and keep the formants.")
    ] = 0,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Default: INPUT.vocoded.wav."),
    ] = None,
    keep_unvoiced: Annotated[
        bool,
        typer.Option("--keep-unvoiced", help="Leave f0 at 0 where unvoiced; do not bridge it."),
    ] = False,
    mel_base: Annotated[
        Literal["e", "10"] | None, typer.Option(help="The base of the mel's logarithm. Default: e.")
    ] = None,
    time_axis: Annotated[
        Literal["first", "last"] | None, typer.Option(help="Which axis of a square mel is time.")
    ] = None,
    chunk_frames: Annotated[
        int | None, typer.Option(metavar="N", help="Frames at a time. Changes memory, not audio.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="For the vocoders that draw noise.")
    ] = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Turn a mel and its f0, a Supertonic latent or a recording into audio.

    \b
    Example:
      voiceclone vocode samples/mel.npy --f0 samples/f0.npy
      voiceclone vocode song.wav --shift 4 -o higher.wav
    """
    from voiceclone_cli.api.vocode import vocode as run

    with counting("Vocoding (samples)") as progress:
        result = run(
            source,
            output,
            f0=f0,
            model=model,
            shift=shift,
            keep_unvoiced=keep_unvoiced,
            mel_base=mel_base,
            time_axis=time_axis,
            chunk_frames=chunk_frames,
            seed=seed,
            config=config,
            threads=threads,
            progress=progress,
        )
    length = f"{result.seconds:.2f} s at {result.sample_rate} Hz"
    summary = f"Wrote {result.output}: {length}, by {result.vocoder}."
    print_result(result, json, summary, result.passed_over)
