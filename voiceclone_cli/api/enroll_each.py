"""A folder of recordings to a folder of voices."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import KW_ONLY, dataclass, fields, replace
from pathlib import Path
from typing import Any

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Progress, notify
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.output import check_output, claiming, no_wider_than
from voiceclone_cli.base.remedies import give, omit
from voiceclone_cli.batch.backend import Backend, JobError, LocalBackend, failing_alone
from voiceclone_cli.batch.earlier import is_done
from voiceclone_cli.batch.speakers import Speaker, find_speakers
from voiceclone_cli.config.options import command
from voiceclone_cli.enrollment.options import EnrollOptions, FitOptions
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.result import Batch, Outcome

_POLL_SECONDS = 1  # how soon a worker that joins is given a job


@dataclass(frozen=True)
class BatchOptions(FitOptions):
    folder: PathLike  # of recordings, or of one subfolder for each person
    output: PathLike  # a folder
    _: KW_ONLY
    scheduler: str | None = None  # a Dask address. The models and presets are then the workers'.
    on_outcome: Callable[[Outcome, int, int], None] | None = None  # with the count, and the total

    def for_one(self) -> EnrollOptions:
        """Whether a voice may be replaced is settled before its job is handed over."""
        shared = {field.name: getattr(self, field.name) for field in fields(FitOptions)}
        return replace(EnrollOptions([], **shared), force=True, resume=not self.force)


@command(BatchOptions)
def enroll_each(options: BatchOptions) -> Batch:
    """Make a voice in `output` for each recording or subfolder of `folder` that lacks one.

    A voice that cannot be made is a failed outcome, and so is a finished one whose recordings have
    changed. Only a fault common to all is raised.
    """
    folder, output, template = options.folder, Path(options.output), options.for_one()
    _ = options.checked_seed  # refuses a bad one
    speakers = find_speakers(Path(folder), output)
    if output.is_file():
        raise InputError(f"{output} is a file. Many voices need a folder.", give("output"))
    check_output(output / ".voice")

    outcomes: dict[Path, Outcome] = {}
    # The claims outlast the backend, whose jobs write their best voices as it closes.
    with ExitStack() as claims, closing(_backend(options.scheduler, template)) as backend:
        info = backend.info
        info.remind_of_consent()
        try:
            for outcome in _outcomes(backend, speakers, output, template, claims):
                outcomes[outcome.source] = outcome
                if options.on_outcome:
                    options.on_outcome(outcome, len(outcomes), len(speakers))
        except KeyboardInterrupt:
            done = sum(outcome.status != "failed" for outcome in outcomes.values())
            notify(
                "info",
                f"Stopping with {done} of {len(speakers)} voices in {output}. Repeat the command to"
                " continue.",
                *([omit("force", to="keep those")] if options.force else []),
            )
            raise
    return Batch(
        info.model,
        info.speaker_encoder,
        info.meaning,
        [outcomes[speaker.source] for speaker in speakers],
        info.passed_over,
    )


def _backend(scheduler: str | None, template: EnrollOptions) -> Backend:
    if scheduler is None:
        return LocalBackend(template)
    require_extra("cluster", "distributed", "A cluster")
    from voiceclone_cli.batch.cluster import Cluster

    template.events.report(Progress("Working on the cluster"))
    return Cluster(scheduler, template)


def _outcomes(
    backend: Backend,
    speakers: list[Speaker],
    output: Path,
    template: EnrollOptions,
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
                    outputs.check_writable(speaker.recordings)
                    is_needed = not (job.resume and is_done(speaker, outputs, job))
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
