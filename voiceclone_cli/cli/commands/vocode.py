"""`voiceclone vocode`"""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.cli.console import call, print_result
from voiceclone_cli.cli.options import ConfigFile, Json, Threads, input_path

if TYPE_CHECKING:
    from voiceclone_cli.api.vocode import Vocoded


def vocode(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            help="Recordings, mels (.npy, .npz, .mel.pt), Supertonic latents, or folders of them.",
        ),
    ],
    f0: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The pitch: .npy, or a table of Hz or notes."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="A vocoder's name, file or folder.")
    ] = None,
    shift: Annotated[
        float, typer.Option(metavar="SEMITONES", help="Move the pitch and keep the formants.")
    ] = 0,
    snap: Annotated[
        str | None,
        typer.Option(
            metavar="KEY", help="Tune each note to C:major, F#:minor, chromatic, auto, etc."
        ),
    ] = None,
    notes: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Follow the targets in a table from analyze --notes."),
    ] = None,
    midi: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Follow a MIDI tune, in time with the take.")
    ] = None,
    snap_strength: Annotated[
        float, typer.Option(metavar="X", help="How far a note moves to its target, from 0 to 1.")
    ] = 1,
    tuning: Annotated[float, typer.Option(metavar="HZ", help="The pitch of A4 for targets.")] = 440,
    formant: Annotated[
        float, typer.Option(metavar="SEMITONES", help="Move the formants and keep the pitch.")
    ] = 0,
    stretch: Annotated[
        float, typer.Option(metavar="X", help="Make it X times as long, and keep the pitch.")
    ] = 1,
    keep_format: Annotated[
        bool,
        typer.Option("--keep-format", help="Keep the recording's rate, depth and channels."),
    ] = False,
    output: Annotated[
        str | None,  # a Path would lose the slash that marks a folder
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file, a folder/, or - for a pipe. Default: INPUT.vocoded.wav.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw the pitch before and after.")
    ] = None,
    keep_unvoiced: Annotated[
        bool,
        typer.Option("--keep-unvoiced", help="Leave f0 at 0 where unvoiced; do not bridge it."),
    ] = False,
    mel_base: Annotated[
        Literal["e", "10"] | None,
        typer.Option(help="The base of the mel's logarithm."),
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
    """Correct a recording's pitch, or vocode a mel or a latent.

    \b
    Example:
      voiceclone vocode samples/mel.npy --f0 samples/f0.npy
      voiceclone vocode take.wav --snap auto --keep-format
      voiceclone vocode take.wav --notes notes.csv --keep-format
      voiceclone vocode takes/ --shift 4 -o higher/
    """
    from voiceclone_cli.api.vocode import vocode as run
    from voiceclone_cli.api.vocode_each import vocode_each

    pipe = sys.stdout.buffer if output == "-" else None
    if pipe and json:
        raise InputError("-o - and --json both need standard output. Leave one out.")
    if pipe and pipe.isatty():
        raise InputError("-o - would write audio to the terminal. Pipe it somewhere.")
    if len(sources) == 1 and not os.path.isdir(sources[0]):
        source, f0 = input_path(sources[0]), f0 and input_path(f0)
        result = call(run, locals(), source=source, output=pipe or output)
        if not pipe:
            print_result(result, json, _summary(result))
        return

    if f0:
        raise InputError("--f0 is the pitch of one input. Give one file, or leave --f0 out.")
    if pipe:
        raise InputError("-o - takes the audio of one input. Give one file, or give -o a folder.")
    batch = call(vocode_each, locals())
    lines = [*map(_summary, batch.results), *(f"Failed: {each.error}" for each in batch.failures)]
    lines.append(f"{len(batch.results)} written, {len(batch.failures)} failed.")
    print_result(batch, json, "\n".join(lines))
    if batch.failures:
        raise typer.Exit(1)


def _summary(result: "Vocoded") -> str:
    length = f"{result.seconds:.2f} s at {result.sample_rate} Hz"
    drawn = f" Its pitch is in {result.plot}." if result.plot else ""
    key = f", in {result.key}" if result.key else ""
    return f"Wrote {result.output}: {length}{key}, by {result.vocoder}.{drawn}"
