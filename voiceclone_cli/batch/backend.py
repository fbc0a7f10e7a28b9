"""Where the jobs of a batch run, and the simplest such place: this machine."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.enrollment.models import ModelInfo, Models, load_models
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.result import Enrolled
from voiceclone_cli.enrollment.run import run, working
from voiceclone_cli.enrollment.verification import open_network
from voiceclone_cli.tts.trainable import Differentiable


class JobError(VoicecloneError):
    """One voice cannot be made. Any other error would befall them all, and ends the batch."""


class Backend(Protocol):
    """An executor, and the way that jobs reach it and voices come back."""

    info: ModelInfo

    def capacity(self) -> int:
        """How many jobs it can work on at present."""

    def submit(self, job: EnrollOptions) -> Future[Any]: ...

    def collect(self, outputs: Outputs, done: Future[Any]) -> Enrolled:
        """The job's result, with its files in place."""

    def close(self) -> None:
        """Cancel the jobs that are not done."""


def open_models(options: EnrollOptions) -> tuple[Models, Differentiable]:
    """A broken network should be found before any job starts."""
    with working(options.settings.threads):
        models = load_models(options)
        models.tts.load()
        return models, open_network(models, options.verify)


def run_job(job: EnrollOptions, opened: tuple[Models, Differentiable]) -> Enrolled:
    with job.events.listening(), failing_alone():
        return run(job, opened)


@contextmanager
def failing_alone() -> Iterator[None]:
    """A failure in this block costs one voice, not the batch."""
    try:
        yield
    except VoicecloneError as error:
        raise JobError(error.message, *error.remedies) from error
    except MemoryError as error:
        raise JobError("Out of memory. Use shorter recordings.") from error


class LocalBackend:
    """One voice at a time, on all the threads: a second at once would double the memory."""

    def __init__(self, template: EnrollOptions) -> None:
        self._opened = open_models(template)
        self.info = self._opened[0].info
        self._executor, self._closed = ThreadPoolExecutor(max_workers=1), threading.Event()

    def capacity(self) -> int:
        return 1

    def submit(self, job: EnrollOptions) -> Future[Enrolled]:
        def is_cancelled() -> bool:
            return self._closed.is_set() or job.events.is_cancelled()

        events = replace(job.events, is_cancelled=is_cancelled)
        return self._executor.submit(run_job, replace(job, events=events), self._opened)

    def collect(self, outputs: Outputs, done: Future[Enrolled]) -> Enrolled:
        return done.result()

    def close(self) -> None:
        self._closed.set()
        self._executor.shutdown(cancel_futures=True)
