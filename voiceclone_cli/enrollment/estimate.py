"""Telling people how long a fit will take."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.enrollment.stage import Stage

logger = logging.getLogger(__name__)

_OVERHEAD = 1.25  # the checks and the preview, beside the steps


def with_estimate(events: Events, stages: Sequence[Stage]) -> Events:
    """`events`, and one notice as the fit sets out. It times the second step, as the first is slow.

    Machines differ too much for any figure that was not measured on this one.
    """
    names = [stage.name for stage in stages]
    times: list[float] = []

    def listener(progress: Progress) -> None:
        stage, done, *_ = progress
        if stage in names and len(times) < 3:
            times.append(time.perf_counter())
            left = sum(later.schedule.steps for later in stages[names.index(stage) :]) - done
            if len(times) == 3 and left > 0:
                seconds = _OVERHEAD * left * (times[2] - times[1])
                logger.info("Fitting will take %s. Ctrl-C keeps the best so far.", roughly(seconds))
        events.on_progress(progress)

    return replace(events, on_progress=listener)


def roughly(seconds: float) -> str:
    if seconds < 45:
        return "under a minute"
    if seconds < 90:
        return "about a minute"
    if seconds < 90 * 60:
        return f"about {seconds / 60:.0f} minutes"
    return f"about {seconds / 3600:.1f} hours"
