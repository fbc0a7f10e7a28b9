"""`voiceclone narrate`"""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from voiceclone_cli.base.times import rounded_time
from voiceclone_cli.cli.console import call, print_json, print_table, stdout
from voiceclone_cli.cli.options import ConfigFile, Json, Presets, SpeechModel, Threads

if TYPE_CHECKING:
    from voiceclone_cli.api.narrate import Narrated


def narrate(
    book: Annotated[
        Path, typer.Argument(metavar="BOOK", help="EPUB, PDF, DOCX, HTML, Markdown or text.")
    ],
    voice: Annotated[
        str | None,
        typer.Option(metavar="FILE_OR_PRESET", help="A voice file, a preset's name, or a blend."),
    ] = None,
    output: Annotated[
        str | None,  # a Path would lose the slash that marks a folder
        typer.Option(
            "--output", "-o", metavar="PATH", help="An .m4b, or DIR/ for MP3s. Default: BOOK.m4b."
        ),
    ] = None,
    chapters: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Such as 2-5,8, as --dry-run numbers them."),
    ] = None,
    lexicon: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Lines of `word = respelling` or `word = /phonemes/`."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Have Whisper proofread, and redo faulty pieces.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the chapters and the time, and make no audio.")
    ] = False,
    voices: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder of the voices that [voice:NAME] may name."),
    ] = None,
    model: SpeechModel = None,
    presets: Presets = None,
    lang: Annotated[
        str | None,
        typer.Option(metavar="L", help="Such as en-GB or es. Default: the book's, or the voice's."),
    ] = None,
    speed: Annotated[
        float | None, typer.Option(metavar="X", help="From 0.5 to 2; higher is faster.")
    ] = None,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Make an audiobook. After an interruption or an edit, the same command goes on.

    \b
    Example:
      voiceclone narrate book.epub --dry-run
      voiceclone narrate book.epub --voice me
    """
    from voiceclone_cli.api import narrate as api

    result = call(api.narrate, locals())
    if json:
        print_json(result)
    elif dry_run:
        _print_outline(result)
    else:
        _print_outcome(result, check)


def _print_outline(result: "Narrated") -> None:
    stdout.print(f"{result.title}, by {result.author}" if result.author else result.title)
    for heading, parts in (("Chapter", result.chapters), ("Left out", result.left_out)):
        if parts:
            stdout.print()
            rows = [
                (f"{p.number:3}  {p.title}", f"{p.word_count:,}", rounded_time(p.seconds))
                for p in parts
            ]
            print_table((f"     {heading}", "Words", "Length"), rows)
    stdout.print(
        f"\nAbout {rounded_time(result.seconds)} of audio, which takes roughly"
        f" {rounded_time(result.seconds_to_make or 0)} to make. To choose parts, give --chapters."
    )


def _print_outcome(result: "Narrated", is_checked: bool) -> None:
    if result.doubts:
        rows = [
            (str(d.chapter), str(timedelta(seconds=int(d.seconds))), d.expected, d.heard)
            for d in result.doubts
        ]
        print_table(("Chapter", "Time", "Written", "Heard"), rows, "left")
        stdout.print("Listen to these. To mend a word, add `word = respelling` to a --lexicon.")
    if is_checked:
        stdout.print(f"Pieces redone: {result.retaken}. Places in doubt: {len(result.doubts)}.")
    stdout.print(
        f"Wrote {result.output}: {rounded_time(result.seconds)}. Pieces made: {result.made:,};"
        f" reused: {result.reused:,}.\n"
        f"The pieces of your books take {result.cache_bytes / 1e6:,.1f} MB in {result.cache}."
        " They make edits quick. To free the space, delete that folder."
    )
