"""`narrate` beside kokoro-onnx, with its reruns, its check, its memory and its dry run."""

import math
import shutil
import textwrap
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from measuring import Run, run_python, run_voiceclone

from waits.inputs import VOICE, miniature, prose, spoken_by_kokoro_onnx
from waits.table import Row, Size, in_python, race

_race_in_2_gb = partial(race, most_megabytes=2000)
_CHAPTER_MINUTES, _WAR_AND_PEACE_MINUTES = 15, 3300


def rows(models: Path) -> Iterator[Row]:
    yield (short := _first_run(minutes=1.5))
    yield from _other_ways(short)
    yield (chapter := _first_run(_CHAPTER_MINUTES, least_speed=2))
    yield from _reruns(chapter)
    yield from _long_books()
    yield from _dry_runs()


def afresh(*options: object) -> Run:
    """Narrate book.txt, with none of its pieces in the cache."""
    shutil.rmtree("cache/narration", ignore_errors=True)
    return run_voiceclone("narrate", "book.txt", *options)


def _first_run(minutes: float, least_speed: float = 0) -> Row:
    """It leaves book.txt and its cached pieces, for the rows that are measured against it."""
    Path("book.txt").write_text(text := prose(minutes), "utf-8")
    size, ours = Size(minutes, "min"), partial(afresh, "--voice", VOICE)
    theirs = partial(run_python, "-c", spoken_by_kokoro_onnx(text))
    return _race_in_2_gb(
        "`narrate`", size, "command", ours, "kokoro-onnx", theirs, least_speed=least_speed
    )


def _other_ways(first: Row) -> Iterator[Row]:
    size, seconds = first.size, first.ours.seconds
    setup = "import shutil; shutil.rmtree('cache/narration'); from voiceclone_cli import narrate"
    called = partial(in_python, setup, f"[narrate('book.txt', voice='{VOICE}')]")
    yield race(first.work, size, "Python", called, "the command", seconds)
    checked = partial(afresh, "--voice", VOICE, "--check")
    yield _race_in_2_gb(
        "`narrate --check`", size, "command", checked, "no check", seconds, least_speed=1 / 1.4
    )


def _reruns(first: Row) -> Iterator[Row]:
    text, seconds = prose(first.size.amount), first.ours.seconds
    again = partial(run_voiceclone, "narrate", "book.txt", "--voice", VOICE)
    numbers = count(2)  # each turn needs a sentence that is not in the cache

    def edited() -> Run:
        Path("book.txt").write_text(text.replace(" the ", f" the {next(numbers)} ", 1), "utf-8")
        return again()

    for change, ours in ("nothing", again), ("one sentence", edited):
        work = f"`narrate` again, with {change} changed"
        yield race(work, first.size, "command", ours, "the first run", seconds, least_speed=10)


def _long_books() -> Iterator[Row]:
    """Ten chapters may take a fifth more memory than one."""
    text = prose(10 * _CHAPTER_MINUTES)
    tenths = textwrap.wrap(text, len(text) // 10, replace_whitespace=False)
    chapters = [f"Chapter {number}\n\n{words}" for number, words in enumerate(tenths, 1)]
    work, ours = "`narrate`, with a miniature model", partial(afresh, "--model", miniature())
    limit = math.inf
    for length in (1, 10):
        Path("book.txt").write_text("\n\n".join(chapters[:length]), "utf-8")
        size = Size(_CHAPTER_MINUTES * length, "min")
        row = race(work, size, "command", ours, "real time", 60 * size.amount, most_megabytes=limit)
        yield row
        limit = 1.2 * row.megabytes


def _dry_runs() -> Iterator[Row]:
    work, ours = "`narrate --dry-run`", partial(run_voiceclone, "narrate", "book.txt", "--dry-run")
    for minutes in (_WAR_AND_PEACE_MINUTES // 10, _WAR_AND_PEACE_MINUTES):
        Path("book.txt").write_text(prose(minutes), "utf-8")
        yield race(work, Size(minutes, "min"), "command", ours, "a short wait", 10, least_speed=1)
