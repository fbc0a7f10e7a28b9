"""`voiceclone enroll`"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.names import some_of
from voiceclone_cli.cli.console import (
    call,
    figure,
    print_json,
    print_next,
    print_table,
    stderr,
    stdout,
)
from voiceclone_cli.cli.options import (
    ConfigFile,
    Json,
    Presets,
    SpeakerEncoder,
    SpeechModel,
    Threads,
    input_path,
    turning_off,
)
from voiceclone_cli.speaker.naming import score_name
from voiceclone_cli.text.transcripts import text_or_file

if TYPE_CHECKING:
    from voiceclone_cli.enrollment.result import Batch, Enrolled, LeftOut, Outcome

_MOST_NAMED = 20  # of the clips that are left out for one reason; --json has them all


def enroll(
    recordings: Annotated[
        list[Path] | None,
        typer.Argument(metavar="REF...", help="Recordings of one person, or folders of them."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Default: named after REF. With --each, a folder.",
        ),
    ] = None,
    model: SpeechModel = None,
    speaker_encoder: SpeakerEncoder = None,
    presets: Presets = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="At most this many steps.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="For the loss's random disturbances.")
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="Use REF from here: seconds, or as 1:30.")
    ] = None,
    end: Annotated[str | None, typer.Option(metavar="TIME", help="Use REF up to here.")] = None,
    transcript: Annotated[
        str | None,
        typer.Option(metavar="TEXT_OR_FILE", help="What is said. Default: REF.txt, else Whisper."),
    ] = None,
    lang: Annotated[
        str | None, typer.Option(metavar="L", help="Default: the language that is heard.")
    ] = None,
    keep_pace: Annotated[
        bool, typer.Option("--keep-pace", help="Leave the starting voice's pace as it is.")
    ] = False,
    adapt: Annotated[
        bool, turning_off("--no-adapt", "Keep the style alone, with no adapter.")
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Write a page to judge by. It embeds REF."),
    ] = None,
    each: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Make a voice for each recording or subfolder of DIR."),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run --each on your own Dask cluster.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue an interrupted run.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing voice.")] = False,
    verify: Annotated[bool, turning_off("--no-verify", "Skip the check of the networks.")] = False,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Make a voice file from recordings. Use only a voice whose owner has agreed to it.

    \b
    Example:
      voiceclone enroll me.wav
      voiceclone enroll one.flac two.flac --model kokoro -o me.bin
      voiceclone enroll my-clips/
      voiceclone enroll me.wav --report me.html
      voiceclone enroll --each recordings -o voices
    """
    flags = dict(locals())
    if each is not None:
        for_one = {"REF": recordings, "--transcript": transcript, "--report": report}
        for_one |= {"--start": start, "--end": end}
        if given := [name for name, value in for_one.items() if value]:
            raise InputError(f"{given[0]} is for one voice. Leave it out, or leave out --each.")
        if output is None:
            raise InputError("--each needs a folder for the voices. Add -o OUTDIR.")
        _enroll_each(flags, each, output, json)
        return
    if scheduler is not None:
        raise InputError("--scheduler shares out many voices. Use it with --each DIR.")
    if not recordings:
        raise InputError("No recording was given. Name at least one, or use --each DIR.")

    from voiceclone_cli.api.enroll import enroll as run

    paths = [input_path(path) for path in recordings]
    result = call(run, flags, recordings=paths, transcript=transcript and text_or_file(transcript))
    if json:
        print_json(result)
    else:
        _print_summary(result, config)


def _enroll_each(flags: dict[str, Any], folder: Path, output: Path, json: bool) -> None:
    from voiceclone_cli.api.enroll_each import enroll_each

    def count(outcome: "Outcome", done: int, total: int) -> None:
        if outcome.status != "skipped":
            stderr.print(f"{done}/{total} {outcome.status}: {outcome.source}")

    batch = call(enroll_each, flags, folder=folder, on_outcome=count)
    if json:
        print_json(batch)
    else:
        _print_batch(batch, output)
    if any(outcome.status == "failed" for outcome in batch.outcomes):
        raise typer.Exit(1)


def _print_summary(result: "Enrolled", config: Path | None) -> None:
    if not result.improved:
        stdout.print(
            "The voice is no better than it began. Try a longer or cleaner recording, or more"
            " --steps; `voiceclone models test` checks the model."
        )
    stdout.print(
        f"Wrote {result.voice} and {result.preview}: a {result.model} voice in {result.lang}, from"
        f" {result.speech_seconds:.1f} s of speech."
    )
    if result.words_from:
        origins = {"transcript": "the transcript", "whisper": "Whisper"}
        parts = (f"{origins[name]} for {s:.0f} s" for name, s in result.words_from.items())
        stdout.print(f"The words came from {', and from '.join(parts)}.")
    _print_left_out(result.left_out)
    rows = {"Recording": result.reference, "Before": result.before, "After": result.after}
    if result.style_alone:
        rows["Style alone"], rows["Adapted"] = result.style_alone, rows.pop("After")
    print_table(
        ("", "Fit", "Pitch", "Syllables/s"),
        (
            (
                label,
                figure(measures.score or None, "{:.2f}"),
                figure(measures.pitch, "{:.0f} Hz"),
                figure(measures.syllable_rate, "{:.1f}"),
            )
            for label, measures in rows.items()
        ),
    )
    _explain_fit(result.speaker_encoder)
    stdout.print(" ".join(filter(None, [_likeness_in_words(result), result.advice])))
    if result.report:
        stdout.print(f"Wrote {result.report}. It holds the recording, so share it with care.")
    named = ("--config", config) if config and config.is_file() else ()  # it may locate the model
    print_next("say", "This is my new voice.", "--voice", result.voice, *named)


def _explain_fit(encoder: str) -> None:
    stdout.print(
        f"Fit: {score_name(encoder).lower()} by {encoder}, which the voice was fitted to please."
        " It shows that the fit worked, and overstates the likeness."
    )


def _likeness_in_words(result: "Enrolled") -> str:
    needs = "a speaker encoder" if result.after.similarity is None else "20 s of speech"
    unmeasured = f"Judge the likeness by the preview: to measure it fairly needs {needs}."
    return str(result.likeness or unmeasured)


def _print_left_out(left_out: list["LeftOut"]) -> None:
    from voiceclone_cli.audio.stretch import clock  # imports NumPy

    by_reason = defaultdict(list)
    for each in left_out:
        times = "" if each.end is None else f" at {clock(each.start or 0)}-{clock(each.end)}"
        by_reason[each.reason].append(f"{each.file}{times}")
    for reason, names in by_reason.items():
        stdout.print(f"Left out: {some_of(names, _MOST_NAMED)}: {reason.removesuffix('.')}.")


def _print_batch(batch: "Batch", output: Path) -> None:
    def row(outcome: "Outcome") -> tuple[str, ...]:
        result = outcome.result
        return (
            outcome.voice.name,
            "no better" if result and not result.improved else outcome.status,
            figure(result.before.score if result else None, "{:.2f}"),
            figure(result.after.score if result else None, "{:.2f}"),
            figure(len(result.warnings) if result else None, "{}"),
        )

    print_table(
        ("Voice", "Status", "Fit before", "Fit after", "Warnings"), map(row, batch.outcomes)
    )
    counts = Counter(outcome.status for outcome in batch.outcomes)
    stdout.print(
        f"{counts['enrolled']} enrolled, {counts['skipped']} skipped as finished,"
        f" {counts['failed']} failed: {batch.model} voices, in {output}."
    )
    _explain_fit(batch.speaker_encoder)
    for outcome in batch.outcomes:
        if outcome.result:
            _print_left_out(outcome.result.left_out)
        if outcome.error:
            stdout.print(f"Failed: {outcome.voice.name}: {outcome.error}")
    for outcome in [each for each in batch.outcomes if each.status != "failed"][:1]:
        print_next("say", "This is my new voice.", "--voice", outcome.voice)
