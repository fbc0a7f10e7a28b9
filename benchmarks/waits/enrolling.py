"""`enroll`. No other program fits Kokoro's voices by gradients on a CPU, so it has no peer."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measuring import CAMPPLUS, KOKORO_PRESETS, Run, run_python, run_voiceclone

from waits.inputs import ENROLLING, recording
from waits.table import Row, Work, race

SHORT = 10, "s"
_MOST_MEGABYTES, _PROMISE = 2000, 120

_IN_PYTHON = f"""
import sys, time
from voiceclone_cli import Events, enroll
began, steps = time.perf_counter(), []
def hear(progress):
    if progress.stage == "Fitting" and progress.done:
        steps.append(time.perf_counter() - began)
enroll(sys.argv[1], "voice.bin", model="kokoro", force=True, events=Events(hear),
    speaker_encoder="{CAMPPLUS}", presets="{KOKORO_PRESETS}")
print(steps[0], time.perf_counter() - began)
"""


def rows(models: Path) -> Iterator[Row]:
    row = partial(race, most_megabytes=_MOST_MEGABYTES)
    shutil.rmtree("cache", ignore_errors=True)
    yield row(
        "`enroll`, with empty caches", SHORT, "command", _enrolled, "two minutes", _PROMISE, 1
    )
    yield (plain := row("`enroll`", SHORT, "command", _enrolled, "two minutes", _PROMISE, 1))
    seconds = plain.ours.seconds
    yield row("`enroll`", SHORT, "Python", _called, "the command", seconds)
    yield row("`enroll`", (100, "s"), "command", partial(_enrolled, 100), "10 s", seconds, 1 / 2.5)

    Path("people").mkdir()
    for name in "ab":
        shutil.copy(recording(SHORT[0]), f"people/{name}.wav")
    each = partial(run_voiceclone, "enroll", "--each", "people", "-o", "batch", *ENROLLING)
    yield race("`enroll --each`", (2, "people"), "command", each, "two commands", 2 * seconds)


def by_the_command() -> Work:
    """The baseline of the other interfaces. The caches are filled now, for both sides."""
    if not Path("cache/verified").exists():
        _enrolled(SHORT[0], "--steps", 0)
    return _enrolled


def _enrolled(seconds: int = SHORT[0], *options: object) -> Run:
    output = "-o", "voice.bin", "--force"
    return run_voiceclone("enroll", recording(seconds), *output, *ENROLLING, *options)


def _called() -> Run:
    run = run_python("-c", _IN_PYTHON, recording(SHORT[0]))
    first, seconds = map(float, run.stdout.split())
    return Run(seconds, run.peak_megabytes, first)
