"""`narrate` beside kokoro-onnx, with its reruns, its check, its memory and its dry run."""

import math
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from measuring import Run, run_python, run_voiceclone

from waits.inputs import VOICE, miniature, prose, spoken_by_kokoro_onnx
from waits.table import Row, in_python, race

_MOST_MEGABYTES = 2000
_WAR_AND_PEACE = 3300  # minutes


def rows(models: Path) -> Iterator[Row]:
    fresh = partial(afresh, "--voice", VOICE)
    for minutes, least_speed in (1.5, 0), (15, 2):
        Path("book.txt").write_text(text := prose(minutes), "utf-8")
        size, theirs = (minutes, "min"), partial(run_python, "-c", spoken_by_kokoro_onnx(text))
        first = race(
            "`narrate`", size, "command", fresh, "kokoro-onnx", theirs, least_speed, _MOST_MEGABYTES
        )
        yield first
        if least_speed:
            yield from _reruns(text, first)
        else:
            yield from _other_ways(first)
    yield from _long_books()


def afresh(*options: object) -> Run:
    shutil.rmtree("cache/narration", ignore_errors=True)
    return run_voiceclone("narrate", "book.txt", *options)


def _other_ways(plain: Row) -> Iterator[Row]:
    size, seconds = plain.size, plain.ours.seconds
    setup = "import shutil; shutil.rmtree('cache/narration'); from voiceclone_cli import narrate"
    called = partial(in_python, setup, f"[narrate('book.txt', voice='{VOICE}')]")
    yield race(plain.work, size, "Python", called, "the command", seconds)
    checked = partial(afresh, "--voice", VOICE, "--check")
    yield race(
        "`narrate --check`", size, "command", checked, "no check", seconds, 1 / 1.4, _MOST_MEGABYTES
    )


def _reruns(text: str, first: Row) -> Iterator[Row]:
    again, edits = partial(run_voiceclone, "narrate", "book.txt", "--voice", VOICE), count(2)

    def edited() -> Run:
        Path("book.txt").write_text(text.replace(" the ", f" the {next(edits)} ", 1), "utf-8")
        return again()

    for change, ours in ("nothing", again), ("one sentence", edited):
        work = f"`narrate` again, with {change} changed"
        yield race(work, first.size, "command", ours, "the first run", first.ours.seconds, 10)


def _long_books() -> Iterator[Row]:
    paragraphs, most_megabytes = prose(150).split("\n\n"), math.inf
    for chapters in (1, 10):
        step = len(paragraphs) // 10
        parts = ([f"Chapter {n + 1}", *paragraphs[n * step :][:step]] for n in range(chapters))
        Path("book.txt").write_text("\n\n".join(map("\n\n".join, parts)), "utf-8")
        work, size = "`narrate`, with a miniature model", (15 * chapters, "min")
        ours = partial(afresh, "--model", miniature())
        yield (
            row := race(work, size, "command", ours, "real time", 900 * chapters, 0, most_megabytes)
        )
        most_megabytes = 1.2 * (row.ours.peak_megabytes or 0)
    for minutes in (_WAR_AND_PEACE // 10, _WAR_AND_PEACE):
        Path("book.txt").write_text(prose(minutes), "utf-8")
        ours = partial(run_voiceclone, "narrate", "book.txt", "--dry-run")
        yield race("`narrate --dry-run`", (minutes, "min"), "command", ours, "a short wait", 10, 1)
