"""A row of the table: how it is measured, printed and judged."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from measuring import Run, run_python

HEADER = """\
| Work | Input | Through | First result, s | Whole, s | Peak, MB | Against | Its time, s | Speed |
|---|---|---|---|---|---|---|---|---|"""

_SLACK = 1.05  # a median within this factor of its target meets it
_MOST_TURNS, _ENOUGH_SECONDS = 5, 20
_SETTLING_SECONDS = 0.2  # onnxruntime's threads spin for a while after a run

Work = Callable[[], Run]
Size = tuple[float, str]  # an amount and its unit


@dataclass(frozen=True)
class Row:
    work: str
    size: Size
    through: str
    ours: Run
    against: str
    their_seconds: float
    speed: float  # as a multiple of theirs
    least_speed: float = 0
    most_megabytes: float = math.inf

    @property
    def name(self) -> str:
        amount, unit = self.size
        return f"{self.work} | {f'{amount:,g} {unit}' if amount else unit} | {self.through}"

    def __str__(self) -> str:
        seconds, megabytes, first, _ = self.ours
        cells = _rounded(first), _rounded(seconds), f"{megabytes:,.0f}" if megabytes else ""
        theirs = self.against, _rounded(self.their_seconds), _rounded(self.speed)
        return f"| {' | '.join((self.name, *cells, *theirs))} |"


def race(
    work: str,
    size: Size,
    through: str,
    ours: Work,
    against: str,
    theirs: Work | float,
    least_speed: float = 0,
    most_megabytes: float = math.inf,
    least_turns: int = 1,
) -> Row:
    """The two take turns, so that a slow spell of the machine hits both. The median turn counts.

    `theirs` may be a number of seconds. If it has a first result, the race is to that.
    """
    turns: list[tuple[Run, Run]] = []
    until = time.perf_counter() + _ENOUGH_SECONDS
    while len(turns) < least_turns or (len(turns) < _MOST_TURNS and time.perf_counter() < until):
        turns.append((_settled(ours), _settled(theirs) if callable(theirs) else Run(theirs)))
    runs, their_runs = zip(*turns, strict=True)
    speed = median(
        b.first / a.first if a.first and b.first else b.seconds / a.seconds for a, b in turns
    )
    typical = Run(
        median(run.seconds for run in runs),
        max(run.peak_megabytes or 0 for run in runs),
        median(run.first or 0 for run in runs),
        runs[-1].stdout,
    )
    their_seconds = median(run.first or run.seconds for run in their_runs)
    return Row(
        work, size, through, typical, against, their_seconds, speed, least_speed, most_megabytes
    )


def in_python(setup: str, results: str) -> Run:
    """The time to go through the expression `results`, in a fresh process that has run `setup`."""
    run = run_python(
        "-c",
        f"""{setup}
from time import perf_counter
began = perf_counter()
times = [perf_counter() - began for _ in {results}]
print(times[0] * (len(times) > 1), perf_counter() - began)""",
    )
    first, seconds = map(float, run.stdout.split()[-2:])
    return Run(seconds, run.peak_megabytes, first)


def misses(rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        if _SLACK * row.speed < row.least_speed:
            yield f"{row.name}: the speed is under {row.least_speed:.3g}"
        if (row.ours.peak_megabytes or 0) > _SLACK * row.most_megabytes:
            yield f"{row.name}: the peak is over {row.most_megabytes:.0f} MB"
    for small, large in combinations(rows, 2):
        if (small.work, small.through, small.size[1]) != (large.work, large.through, large.size[1]):
            continue
        if large.ours.seconds * small.size[0] > _SLACK * small.ours.seconds * large.size[0]:
            yield f"{large.name}: the time grows faster than the input"


def _settled(work: Work) -> Run:
    time.sleep(_SETTLING_SECONDS)
    return work()


def _rounded(number: float | None) -> str:
    return f"{number:,.{0 if number >= 100 else 1 if number >= 10 else 2}f}" if number else ""
