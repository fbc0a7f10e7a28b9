"""A row of the table: how it is measured, printed and judged."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median
from typing import NamedTuple

from measuring import Run, run_python

HEADER = """\
| Work | Input | Through | First result, s | Whole, s | Peak, MB | Against | Its time, s | Speed |
|---|---|---|---|---|---|---|---|---|"""

_SLACK = 1.05  # a speed, a peak or a growth within this factor of its target meets it
_MOST_TURNS, _ENOUGH_SECONDS = 5, 20  # so work that takes longer than this is timed once
_SETTLING_SECONDS = 0.2  # onnxruntime's threads spin for a while after a run

Work = Callable[[], Run]


class Size(NamedTuple):
    """Of an input. With an amount of 0, `unit` is only a label."""

    amount: float = 0
    unit: str = ""

    def __str__(self) -> str:
        return f"{self.amount:,g} {self.unit}" if self.amount else self.unit


@dataclass(frozen=True)
class Row:
    work: str
    size: Size
    through: str  # the interface, such as "command" or "HTTP"
    ours: Run
    against: str  # the peer or the baseline
    their_seconds: float
    speed: float  # as a multiple of theirs
    least_speed: float = 0
    most_megabytes: float = math.inf

    @property
    def name(self) -> str:
        return f"{self.work} | {self.size} | {self.through}"

    @property
    def megabytes(self) -> float:
        """Our peak, or 0 where it is not measured."""
        return self.ours.peak_megabytes or 0

    def __str__(self) -> str:
        peak = f"{self.megabytes:,.0f}" if self.megabytes else ""
        ours = _rounded(self.ours.first), _rounded(self.ours.seconds), peak
        theirs = self.against, _rounded(self.their_seconds), _rounded(self.speed)
        return f"| {' | '.join((self.name, *ours, *theirs))} |"


def race(
    work: str,
    size: Size,
    through: str,
    ours: Work,
    against: str,
    theirs: Work | float,
    *,
    least_speed: float = 0,
    most_megabytes: float = math.inf,
    least_turns: int = 1,
) -> Row:
    """A row in which the two take turns, so that a slow spell of the machine hits both.

    The median turn counts. `theirs` may be a number of seconds. If both sides have a first result,
    the race is to that.
    """
    turns = [
        (_settled(ours), _settled(theirs) if callable(theirs) else Run(theirs))
        for _ in _turns(least_turns)
    ]
    our_runs, their_runs = zip(*turns, strict=True)
    return Row(
        work,
        size,
        through,
        _summary(our_runs),
        against,
        their_seconds=median(run.first or run.seconds for run in their_runs),
        speed=median(_speed(*turn) for turn in turns),
        least_speed=least_speed,
        most_megabytes=most_megabytes,
    )


def typical(work: Work) -> Run:
    """The median run of a baseline that cannot take turns with its row."""
    return _summary([_settled(work) for _ in _turns()])


def in_python(setup: str, results: str) -> Run:
    """The time to go through the expression `results`, in a fresh process that has run `setup`.

    The run has a first result only if there are several.
    """
    run = run_python(
        "-c",
        f"""{setup}
from time import perf_counter
began = perf_counter()
times = [perf_counter() - began for _ in {results}]
print(times[0] if len(times) > 1 else 0, perf_counter() - began)""",
    )
    first, seconds = map(float, run.stdout.split()[-2:])
    return Run(seconds, run.peak_megabytes, first)


def misses(rows: Sequence[Row]) -> Iterator[str]:
    """The targets that are missed. Rows that differ only in their amount must come small first."""
    for row in rows:
        if _SLACK * row.speed < row.least_speed:
            yield f"{row.name}: the speed is under {row.least_speed:.3g}"
        if row.megabytes > _SLACK * row.most_megabytes:
            yield f"{row.name}: the peak is over {row.most_megabytes:.0f} MB"
    for small, large in combinations(rows, 2):
        if _grows_too_fast(small, large):
            yield f"{large.name}: the time grows faster than the input"


def _grows_too_fast(small: Row, large: Row) -> bool:
    if (small.work, small.through, small.size.unit) != (large.work, large.through, large.size.unit):
        return False
    return large.ours.seconds * small.size.amount > _SLACK * small.ours.seconds * large.size.amount


def _turns(least: int = 1) -> Iterator[int]:
    """Counts at least `least` turns, and more while there is time."""
    turn, until = 0, time.perf_counter() + _ENOUGH_SECONDS
    while turn < least or (turn < _MOST_TURNS and time.perf_counter() < until):
        yield turn
        turn += 1


def _settled(work: Work) -> Run:
    time.sleep(_SETTLING_SECONDS)
    return work()


def _speed(ours: Run, theirs: Run) -> float:
    if ours.first and theirs.first:
        return theirs.first / ours.first
    return theirs.seconds / ours.seconds


def _summary(runs: Sequence[Run]) -> Run:
    """The median times, and the highest peak."""
    return Run(
        seconds=median(run.seconds for run in runs),
        peak_megabytes=max(run.peak_megabytes or 0 for run in runs),
        first=median(run.first or 0 for run in runs),
    )


def _rounded(number: float | None) -> str:
    if not number:
        return ""
    decimals = 0 if number >= 100 else 1 if number >= 10 else 2
    return f"{number:,.{decimals}f}"
