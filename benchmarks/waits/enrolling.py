"""`enroll`. No other program fits Kokoro's voices by gradients on a CPU, so it has no peer."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measuring import CAMPPLUS, KOKORO_PRESETS, Run, run_python, run_voiceclone

from waits.inputs import ENROLLING, recording
from waits.table import Row, Size, Work, race

SECONDS = 10
SHORT = Size(SECONDS, "s")

# Its first result is the first step of the fit.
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
    in_2_gb = partial(race, most_megabytes=2000)

    def in_two_minutes(work: str) -> Row:
        return in_2_gb(work, SHORT, "command", _by_command, "two minutes", 120, least_speed=1)

    shutil.rmtree("cache", ignore_errors=True)
    yield in_two_minutes("`enroll`, with empty caches")
    yield (plain := in_two_minutes("`enroll`"))
    seconds = plain.ours.seconds
    yield in_2_gb("`enroll`", SHORT, "Python", _by_python, "the command", seconds)
    longer = partial(_by_command, seconds=100)
    yield in_2_gb(
        "`enroll`", Size(100, "s"), "command", longer, "10 s", seconds, least_speed=1 / 2.5
    )

    Path("people").mkdir()
    for name in "ab":
        shutil.copy(recording(SECONDS), f"people/{name}.wav")
    each = partial(run_voiceclone, "enroll", "--each", "people", "-o", "batch", *ENROLLING)
    yield race("`enroll --each`", Size(2, "people"), "command", each, "two commands", 2 * seconds)


def baseline() -> Work:
    """The command, for other interfaces to race. The caches are filled first, for both sides."""
    if not Path("cache/verified").exists():
        _by_command("--steps", 0)
    return _by_command


def _by_command(*options: object, seconds: int = SECONDS) -> Run:
    output = "-o", "voice.bin", "--force"
    return run_voiceclone("enroll", recording(seconds), *output, *ENROLLING, *options)


def _by_python() -> Run:
    run = run_python("-c", _IN_PYTHON, recording(SECONDS))
    first, seconds = map(float, run.stdout.split())
    return Run(seconds, run.peak_megabytes, first)
