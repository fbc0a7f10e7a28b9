"""Where the jobs of a batch run, and the simplest such place: this machine."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol

from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.events import Events, Listener, Progress
from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.models import ModelInfo, Models
from voiceclone_cli.enrollment.results.outputs import Outputs
from voiceclone_cli.enrollment.results.result import Enrolled
from voiceclone_cli.enrollment.run import run, working


class JobError(VoicecloneError):
    """One voice cannot be made. Any other error would befall them all, and ends the batch."""


class Backend(Protocol):
    """An executor, and the way that jobs reach it and voices come back."""

    info: ModelInfo

    def capacity(self) -> int:
        """How many jobs it can work on at present."""

    def submit(self, job: Job) -> Future[Any]: ...

    def collect(self, outputs: Outputs, done: Future[Any]) -> Enrolled:
        """The job's result, with its files in place."""

    def close(self) -> None:
        """Cancel the jobs that are not done."""


def tried(models: Models) -> ModelInfo:
    """Networks load when first used, and a broken one should be found before any job starts."""
    models.tts.synthesize(models.prompts.probe, next(iter(models.presets.values())))
    return models.info


def run_job(job: Job, models: Models, events: Events) -> Enrolled:
    if job.verify:
        events.report(Progress("Checking the networks"))
        with working(models.threads):
            models.verify()
    with failing_alone():
        return run(job, models, events)


@contextmanager
def failing_alone() -> Iterator[None]:
    """A failure in this block costs one voice, not the batch."""
    try:
        yield
    except VoicecloneError as error:
        raise JobError(str(error)) from error
    except MemoryError as error:
        raise JobError("Out of memory. Use shorter recordings.") from error


class LocalBackend:
    """One voice at a time, on all the threads: a second at once would double the memory."""

    def __init__(self, models: Models, listener: Listener | None) -> None:
        with working(models.threads):
            self._models, self.info = models, tried(models)
        self._executor, self._closed = ThreadPoolExecutor(max_workers=1), threading.Event()
        self._events = Events(listener or Events.on_progress, is_cancelled=self._closed.is_set)

    def capacity(self) -> int:
        return 1

    def submit(self, job: Job) -> Future[Enrolled]:
        return self._executor.submit(run_job, job, self._models, self._events)

    def collect(self, outputs: Outputs, done: Future[Enrolled]) -> Enrolled:
        return done.result()

    def close(self) -> None:
        self._closed.set()
        self._executor.shutdown(cancel_futures=True)
