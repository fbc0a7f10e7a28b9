"""A folder of recordings to a folder of voices."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Events, Listener, Progress
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output, claiming, no_wider_than
from voiceclone_cli.batch.backend import Backend, JobError, LocalBackend, failing_alone
from voiceclone_cli.batch.earlier import is_done
from voiceclone_cli.batch.speakers import Speaker, find_speakers
from voiceclone_cli.config.settings import ConfigLike, load_config, overridden
from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.results.outputs import Outputs
from voiceclone_cli.enrollment.results.result import Batch, Outcome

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

    A voice that cannot be made is a failed outcome, and so is a finished one whose recordings have
    changed. Only a fault common to all is raised.
    With `scheduler`, a Dask address, the model, encoder and presets are the workers' own.
    `progress` follows a voice that is fitted on this machine. `on_outcome` hears of each
    outcome as it comes, with how many there have been and their total.
    """
    settings, output = load_config(config), Path(output)
    models = Models(settings, model, speaker_encoder, presets, steps, threads or settings.threads)
    options = _flags(
        model=model,
        speaker_encoder=speaker_encoder,
        presets=presets,
        steps=steps,
        seed=seed,
        lang=lang,
        keep_pace=keep_pace,
        no_adapt=not adapt,
        config=config if isinstance(config, str | os.PathLike) else None,
    )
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
            for outcome in _outcomes(backend, speakers, output, template, options, claims):
                outcomes[outcome.source] = outcome
                if on_outcome:
                    on_outcome(outcome, len(outcomes), len(speakers))
        except KeyboardInterrupt:
            logger.info(
                "Stopping with %d of %d voices in %s. Repeat the command%s.",
                sum(outcome.status != "failed" for outcome in outcomes.values()),
                len(speakers),
                output,
                " without --force to make those that are missing" if force else " to continue",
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
        Events(listener or Events.on_progress).report(Progress("Finding the models"))
        return LocalBackend(models, listener)
    require_extra("cluster", "distributed", "--scheduler")
    from voiceclone_cli.batch.cluster import Cluster

    Events(listener or Events.on_progress).report(Progress("Working on the cluster"))
    return Cluster(scheduler, models)


def _outcomes(
    backend: Backend,
    speakers: list[Speaker],
    output: Path,
    template: Job,
    options: list[object],
    claims: ExitStack,
) -> Iterator[Outcome]:
    """As they come. A job is handed over only when it can start, so few recordings are held."""
    waiting = deque(speakers)
    running: dict[Future[Any], tuple[Speaker, Outputs, ExitStack]] = {}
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
                    outputs.check_writable(job.recordings)
                    is_needed = not (job.resume and is_done(speaker, outputs, options))
                if is_needed:
                    running[backend.submit(job)] = speaker, outputs, claim
                else:
                    claim.close()
                    yield Outcome(speaker.source, outputs.voice, "skipped")
            except JobError as error:
                claim.close()
                yield Outcome(speaker.source, outputs.voice, "failed", error=str(error))
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            speaker, outputs, claim = running.pop(future)
            try:
                with claim, no_wider_than(speaker.recordings):
                    result = backend.collect(outputs, future)
                yield Outcome(speaker.source, outputs.voice, "enrolled", result)
            except JobError as error:
                yield Outcome(speaker.source, outputs.voice, "failed", error=str(error))


def _flags(**options: object) -> list[object]:
    """The options that are set, as the command line has them."""
    words: list[object] = []
    for name, value in options.items():
        if value is not None and value is not False:
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    return words
