"""A folder of recordings to a folder of voices."""

import logging
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from voiceclone_cli.batch.backend import Backend, JobError, LocalBackend, failing_alone
from voiceclone_cli.batch.speakers import Speaker, find_speakers
from voiceclone_cli.config import ConfigLike, load_config, overridden
from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.results.outputs import Outputs
from voiceclone_cli.enrollment.results.result import Batch, Outcome
from voiceclone_cli.errors import InputError
from voiceclone_cli.events import Events, Listener, Progress
from voiceclone_cli.extras import require_extra
from voiceclone_cli.files import PathLike, check_output, claiming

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
    lang: str | None = None,
    keep_pace: bool = False,
    adapt: bool = True,
    force: bool = False,
    verify: bool = True,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Listener | None = None,
    on_outcome: Callable[[Outcome, int, int], None] | None = None,
) -> Batch:
    """Make a voice in `output` for each recording or subfolder of `folder` that lacks one.

    A voice that cannot be made is a failed outcome; only a fault common to all is raised.
    With `scheduler`, a Dask address, the model, encoder and presets are the workers' own.
    `progress` follows a voice that is fitted on this machine. `on_outcome` hears of each
    outcome as it comes, with how many there have been and their total.
    """
    settings, output = load_config(config), Path(output)
    models = Models(settings, model, speaker_encoder, presets, steps, threads or settings.threads)
    seed = overridden(settings.enroll, seed=seed).seed
    # Whether a voice may be replaced is settled here, before its job is handed over.
    template = Job(
        [],
        seed=seed,
        lang=lang,
        keep_pace=keep_pace,
        adapt=adapt,
        verify=verify,
        force=True,
        resume=not force,
        in_batch=True,
    )
    speakers = find_speakers(Path(folder), output)
    if output.is_file():
        raise InputError(f"{output} is a file. With --each, give -o a folder.")
    check_output(output / ".voice")

    outcomes: dict[Path, Outcome] = {}
    # The claims outlast the backend, whose jobs write their best voices as it closes.
    with ExitStack() as claims, closing(_backend(scheduler, models, progress)) as backend:
        info = backend.info
        info.remind_of_consent()
        try:
            for outcome in _outcomes(backend, speakers, output, template, claims):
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
        info.model,
        info.speaker_encoder,
        info.meaning,
        [outcomes[speaker.source] for speaker in speakers],
        info.passed_over,
    )


def _backend(scheduler: str | None, models: Models, listener: Listener | None) -> Backend:
    if scheduler is None:
        Events(listener).report(Progress("Finding the models"))
        return LocalBackend(models, listener)
    require_extra("cluster", "distributed", "--scheduler")
    from voiceclone_cli.batch.cluster import Cluster

    Events(listener).report(Progress("Working on the cluster"))
    return Cluster(scheduler, models)


def _outcomes(
    backend: Backend, speakers: list[Speaker], output: Path, template: Job, claims: ExitStack
) -> Iterator[Outcome]:
    """As they come. A job is handed over only when it can start, so few recordings are held."""
    waiting = deque(speakers)
    running: dict[Future[Any], tuple[Path, Outputs, ExitStack]] = {}
    while waiting or running:
        capacity = backend.capacity()
        while waiting and len(running) < capacity:
            speaker = waiting.popleft()
            outputs = Outputs(output / (speaker.name + backend.info.voice_suffix))
            job = replace(template, recordings=speaker.recordings, output=outputs.voice)
            claim = claims.enter_context(ExitStack())
            try:
                with failing_alone():
                    claim.enter_context(claiming(outputs.voice))
                if _is_needed(job, outputs):
                    running[backend.submit(job)] = speaker.source, outputs, claim
                else:
                    claim.close()
                    yield Outcome(speaker.source, outputs.voice, "skipped")
            except JobError as error:
                claim.close()
                yield Outcome(speaker.source, outputs.voice, "failed", error=str(error))
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            source, outputs, claim = running.pop(future)
            try:
                with claim:
                    result = backend.collect(outputs, future)
                yield Outcome(source, outputs.voice, "enrolled", result)
            except JobError as error:
                yield Outcome(source, outputs.voice, "failed", error=str(error))


def _is_needed(job: Job, outputs: Outputs) -> bool:
    with failing_alone():
        outputs.check_writable(job.recordings)
        if not job.resume:
            return True
        if outputs.is_finished():
            return False
        if not outputs.checkpoint.exists():
            outputs.refuse_to_replace_preview()
        return True
