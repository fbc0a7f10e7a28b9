"""A folder of recordings to a folder of voices."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from pathlib import Path
from typing import Any

from voiceclone_cli.batch.jobs import Job, JobError, ThisMachine, Workplace, failing_alone
from voiceclone_cli.batch.speakers import Speaker, find_speakers
from voiceclone_cli.config import ConfigLike, load_config
from voiceclone_cli.enrollment.models import Options, remind_of_consent
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.result import Batch, Outcome
from voiceclone_cli.enrollment.run import Progress, no_progress
from voiceclone_cli.errors import InputError
from voiceclone_cli.extras import require_extra
from voiceclone_cli.files import PathLike, check_output

logger = logging.getLogger(__name__)

_POLL_SECONDS = 1  # how soon a worker that joins is given a job


def enroll_each(
    folder: PathLike,
    output: PathLike,
    *,
    scheduler: str | None = None,
    model: PathLike | None = None,
    speaker_encoder: PathLike | None = None,
    presets: PathLike | None = None,
    steps: int | None = None,
    seed: int | None = None,
    keep_pace: bool = False,
    force: bool = False,
    verify: bool = True,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Progress | None = None,
    on_outcome: Callable[[Outcome, int, int], None] | None = None,
) -> Batch:
    """Make a voice in `output` for each recording or subfolder of `folder` that lacks one.

    A voice that cannot be made is a failed outcome; only a fault common to all is raised.
    With `scheduler`, a Dask address, the model, encoder and presets are the workers' own.
    `progress` follows a voice that is fitted on this machine. `on_outcome` hears of each
    outcome as it comes, with how many there have been and their total.
    """
    settings, output = load_config(config), Path(output)
    threads, tell = threads or settings.threads, progress or no_progress
    options = Options(
        settings, model, speaker_encoder, presets, steps, seed, keep_pace, verify, threads
    )
    speakers = find_speakers(Path(folder), output)
    if output.is_file():
        raise InputError(f"{output} is a file. With --each, give -o a folder.")
    check_output(output / ".voice")

    outcomes: dict[Path, Outcome] = {}
    with closing(_workplace(scheduler, options, tell)) as workplace:
        equipment = workplace.equipment
        remind_of_consent(equipment.model, equipment.licence)
        try:
            for outcome in _outcomes(workplace, speakers, output, force):
                outcomes[outcome.source] = outcome
                if on_outcome:
                    on_outcome(outcome, len(outcomes), len(speakers))
        except KeyboardInterrupt:
            logger.info(
                "Stopping with %d of %d voices in %s. Repeat the command%s to continue.",
                sum(outcome.status != "failed" for outcome in outcomes.values()),
                len(speakers),
                output,
                " without --force" if force else "",
            )
            raise
    return Batch(
        equipment.model,
        equipment.speaker_encoder,
        equipment.meaning,
        [outcomes[speaker.source] for speaker in speakers],
        equipment.passed_over,
    )


def _workplace(scheduler: str | None, options: Options, tell: Progress) -> Workplace:
    if scheduler is None:
        tell("Finding the models", 0, None, None)
        return ThisMachine(options, tell)
    require_extra("cluster", "distributed", "--scheduler")
    from voiceclone_cli.batch.cluster import Cluster

    tell("Working on the cluster", 0, None, None)
    return Cluster(scheduler, options)


def _outcomes(
    workplace: Workplace, speakers: list[Speaker], output: Path, force: bool
) -> Iterator[Outcome]:
    """As they come. A job is handed over only when it can start, so few recordings are held."""
    waiting = deque(speakers)
    running: dict[Future[Any], tuple[Path, Job]] = {}
    while waiting or running:
        capacity = workplace.capacity()
        while waiting and len(running) < capacity:
            speaker = waiting.popleft()
            outputs = Outputs(output / (speaker.name + workplace.equipment.voice_suffix))
            job = Job(speaker.recordings, outputs, resume=not force)
            try:
                if _is_needed(job):
                    running[workplace.submit(job)] = speaker.source, job
                else:
                    yield Outcome(speaker.source, outputs.voice, "skipped")
            except JobError as error:
                yield Outcome(speaker.source, outputs.voice, "failed", error=str(error))
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            source, job = running.pop(future)
            try:
                yield Outcome(source, job.outputs.voice, "enrolled", workplace.collect(job, future))
            except JobError as error:
                yield Outcome(source, job.outputs.voice, "failed", error=str(error))


def _is_needed(job: Job) -> bool:
    with failing_alone():
        job.outputs.check_writable(job.recordings)
        if not job.resume:
            return True
        if job.outputs.is_finished():
            return False
        if not job.outputs.checkpoint.exists():
            job.outputs.refuse_to_replace_preview()
        return True
