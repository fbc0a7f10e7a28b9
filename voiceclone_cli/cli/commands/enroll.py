"""`voiceclone enroll`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voiceclone_cli.cli.console import (
    figure,
    print_json,
    print_passed_over,
    print_table,
    progress_bar,
    stdout,
)
from voiceclone_cli.cli.options import (
    ConfigFile,
    Json,
    Presets,
    SpeakerEncoder,
    SpeechModel,
    Threads,
)
from voiceclone_cli.files import read_text

if TYPE_CHECKING:
    from voiceclone_cli.api.enrolled import Enrolled


def enroll(
    recordings: Annotated[
        list[Path], typer.Argument(metavar="REF...", help="Recordings of one person.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Default: REF.json, or REF.bin."),
    ] = None,
    model: SpeechModel = None,
    speaker_encoder: SpeakerEncoder = None,
    presets: Presets = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="At most this many steps.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="For the noise that fitting draws.")
    ] = None,
    transcript: Annotated[
        str | None,
        typer.Option(metavar="TEXT_OR_FILE", help="What is said, for a better estimate of pace."),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="L", help="The transcript's language.")
    ] = None,
    keep_pace: Annotated[
        bool, typer.Option("--keep-pace", help="Leave the starting voice's pace as it is.")
    ] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Continue an interrupted run.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing voice.")] = False,
    no_verify: Annotated[
        bool, typer.Option("--no-verify", help="Skip the comparison with onnxruntime.")
    ] = False,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Make a voice file from recordings. Use only a voice whose owner has agreed to it.

    \b
    Example:
      voiceclone enroll me.wav
      voiceclone enroll one.flac two.flac --model kokoro -o me.bin
    """
    with progress_bar() as bar:
        stages = {"Starting": bar.add_task("Starting", total=None)}

        def show(stage: str, done: int, total: int | None, similarity: float | None) -> None:
            if stage not in stages:  # a new task, so that the time left is of this stage alone
                bar.remove_task(stages.popitem()[1])
                stages[stage] = bar.add_task(stage, total=total, completed=done)
            label = stage if similarity is None else f"{stage}: similarity {similarity:.2f}"
            bar.update(stages[stage], completed=done, description=label)

        from voiceclone_cli.api.enroll import enroll as run

        result = run(
            recordings,
            output,
            model=model,
            speaker_encoder=speaker_encoder,
            presets=presets,
            steps=steps,
            seed=seed,
            transcript=_text_or_file(transcript),
            lang=lang,
            keep_pace=keep_pace,
            resume=resume,
            force=force,
            verify=not no_verify,
            config=config,
            threads=threads,
            progress=show,
        )
    if json:
        print_json(result)
    else:
        _print_summary(result)


def _text_or_file(given: str | None) -> str | None:
    if given and (os.path.isfile(given) or given.lower().endswith(".txt")):  # noqa: PTH113
        return read_text(Path(given))
    return given


def _print_summary(result: "Enrolled") -> None:
    stdout.print(
        f"Wrote {result.voice} and {result.preview}: a {result.model} voice, from"
        f" {' + '.join(result.presets)}, best at step {result.best_step} of {result.steps}."
    )
    rows = {"Recording": result.reference, "Before": result.before, "After": result.after}
    print_table(
        ("", "Similarity", "Pitch", "Syllables/s"),
        (
            (
                label,
                figure(measures.similarity, "{:.2f}"),
                figure(measures.pitch, "{:.0f} Hz"),
                figure(measures.syllable_rate, "{:.1f}"),
            )
            for label, measures in rows.items()
        ),
    )
    stdout.print(
        f"Measured on sentences that were not fitted. Similarity by {result.speaker_encoder}:"
        f" {result.meaning}."
    )
    print_passed_over(result.passed_over)
