"""`voiceclone say`"""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import decode_text, read_stream
from voiceclone_cli.cli.console import call, print_result
from voiceclone_cli.cli.options import ConfigFile, Json, Presets, SpeechModel, Threads, turning_off

if TYPE_CHECKING:
    from voiceclone_cli.api.say import Spoken

# TEXT that was meant for --file: a path that exists, or a document's name even if it does not.
_PATH = re.compile(r".+\.\w+|.*[/\\].+")  # "hello" is a word, even beside a file of that name
_DOCUMENT_NAME = re.compile(r"[^\s:]+\.(txt|md|srt|vtt|epub|pdf|docx|x?html)", re.IGNORECASE)


def say(
    text: Annotated[
        str | None, typer.Argument(metavar="[TEXT]", help="The words; - reads standard input.")
    ] = None,
    file: Annotated[
        list[Path] | None,
        typer.Option(
            "--file",
            metavar="FILE",
            help="Text, Markdown or HTML, repeatable; or subtitles to dub.",
        ),
    ] = None,
    voice: Annotated[
        str | None,
        typer.Option(
            metavar="FILE_OR_PRESET", help="A voice file, a preset's name, or a blend: A:60,B:40."
        ),
    ] = None,
    model: SpeechModel = None,
    presets: Presets = None,
    lang: Annotated[
        str | None,
        typer.Option(metavar="L", help="Such as en-GB or es. Default: the voice's own language."),
    ] = None,
    speed: Annotated[
        float | None, typer.Option(metavar="X", help="From 0.5 to 2; higher is faster.")
    ] = None,
    loudness: Annotated[
        float | None, typer.Option(metavar="LUFS", help="From -50 to -12; podcasts have -16.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Another number gives another Supertonic take.")
    ] = None,
    lexicon: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Lines of `word = respelling` or `word = /phonemes/`."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="Default: speech.wav. - streams WAV to a pipe."
        ),
    ] = None,
    subtitles: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a .srt or .vtt file.")
    ] = None,
    play: Annotated[
        bool, typer.Option("--play", help="Play it as it is made; with -o, write it too.")
    ] = False,
    adapter: Annotated[bool, turning_off("--no-adapter", "Play the voice's style alone.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the words and phonemes, and make no audio.")
    ] = False,
    config: ConfigFile = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Speak a text. A voice file brings the name of its model with it.

    \b
    Example:
      voiceclone say "Hello there." --voice me
      voiceclone say --file story.md --voice me -o story.opus --subtitles story.srt
      voiceclone say --file cues.srt --voice me -o dub.wav --loudness -16
    """
    from voiceclone_cli.api import say as api

    is_piped = output == Path("-") and not dry_run
    destination = _pipe(json) if is_piped else output
    words = None if text is None else _words(text)
    result = call(api.say, locals(), text=words, output=destination)
    if dry_run:
        print_result({"chunks": result.chunks}, json, _words_over_phonemes(result))
    elif not is_piped:
        print_result(result, json, _summary(result))


def _pipe(json: bool) -> BinaryIO:
    """Standard output, if it is free for audio."""
    if json:
        raise InputError("-o - and --json both need standard output. Leave one out.")
    if sys.stdout.buffer.isatty():
        raise InputError(
            "-o - would write audio to the terminal. Pipe it somewhere, or use --play."
        )
    return sys.stdout.buffer


def _words(text: str) -> str:
    """What TEXT asks to have spoken. A file's name is refused, since it would be read aloud."""
    if text == "-":
        return decode_text(read_stream(sys.stdin.buffer, "Standard input"), "Standard input")
    if _PATH.fullmatch(text) and os.path.isfile(os.path.expanduser(text)):
        raise InputError(f"{text} is a file. To speak what it holds: voiceclone say --file FILE")
    if _DOCUMENT_NAME.fullmatch(text):
        raise InputError(f"There is no file {text}. To speak that name, end it with a full stop.")
    return text


def _words_over_phonemes(result: "Spoken") -> str:
    return "\n\n".join(f"{chunk['words']}\n{chunk['phonemes']}".strip() for chunk in result.chunks)


def _summary(result: "Spoken") -> str:
    done = f"Wrote {result.output}:" if result.output else "Played"
    overruns = f" Cues that overrun: {len(result.overruns)}." if result.overruns else ""
    return f"{done} {result.seconds:.2f} s, by {result.model} as {result.voice}.{overruns}"
