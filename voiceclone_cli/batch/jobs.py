"""One voice of many, and making it on this machine."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from voiceclone_cli.enrollment.enrollment import Enrollment
from voiceclone_cli.enrollment.models import Options, Toolkit
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.reference import read_reference
from voiceclone_cli.enrollment.result import Enrolled
from voiceclone_cli.enrollment.run import Progress, complete, working
from voiceclone_cli.enrollment.state import State, load_checkpoint
from voiceclone_cli.errors import InputError, VoicecloneError
from voiceclone_cli.tts.prompts import load_prompts

logger = logging.getLogger(__name__)


class JobError(VoicecloneError):
    """One voice cannot be made. Any other error would befall them all, and ends the batch."""


@dataclass(frozen=True)
class Job:
    recordings: list[Path]
    outputs: Outputs
    resume: bool


@dataclass(frozen=True)
class Equipment:
    """What every voice of a batch will be made with."""

    model: str
    licence: str | None
    voice_suffix: str
    speaker_encoder: str
    meaning: str
    passed_over: list[str]

    @classmethod
    def of(cls, toolkit: Toolkit) -> "Equipment":
        model, loss = toolkit.model, toolkit.loss
        # Networks load when first used, and a broken one should be found before any job starts.
        model.synthesize(load_prompts().probe, next(iter(toolkit.presets.values())))
        return cls(
            model.name,
            toolkit.licence,
            model.voice_suffix,
            loss.name,
            loss.meaning,
            toolkit.passed_over,
        )


class Workplace(Protocol):
    """An executor, and the way that jobs reach it and voices come back."""

    equipment: Equipment

    def capacity(self) -> int:
        """How many jobs it can work on at present."""

    def submit(self, job: Job) -> Future[Any]: ...

    def collect(self, job: Job, done: Future[Any]) -> Enrolled:
        """The job's result, with its files in place."""

    def close(self) -> None:
        """Give up the jobs that are not done."""


def run_job(toolkit: Toolkit, job: Job, tell: Progress) -> Enrolled:
    options = toolkit.options
    with working(options.threads) as warnings:
        with failing_alone():
            seconds = options.settings.enroll.reference_seconds
            reference = read_reference(job.recordings, seconds, options.threads)
        enrollment = toolkit.enrollment(reference, transcript=[])
        if options.verify:
            tell("Checking the networks", 0, None, None)
            enrollment.verify()
        with failing_alone():
            resumed = _resumable(enrollment, job.outputs.checkpoint) if job.resume else None
            return complete(toolkit, enrollment, resumed, job.outputs, warnings, tell)


@contextmanager
def failing_alone() -> Iterator[None]:
    """A failure in this block costs one voice, not the batch."""
    try:
        yield
    except VoicecloneError as error:
        raise JobError(str(error)) from error
    except FloatingPointError as error:
        raise JobError(f"There is a non-finite value in {error}. Try other audio.") from error
    except MemoryError as error:
        raise JobError("Out of memory. Use shorter recordings.") from error


def _resumable(enrollment: Enrollment, checkpoint: Path) -> State | None:
    if not checkpoint.exists():
        return None
    try:
        return load_checkpoint(checkpoint, enrollment.inputs)
    except InputError:
        logger.info("%s does not fit this run, so that voice starts again.", checkpoint)
        return None


class ThisMachine:
    """One voice at a time, on all the threads: a second at once would double the memory."""

    def __init__(self, options: Options, tell: Progress) -> None:
        with working(options.threads):
            self._toolkit = Toolkit.open(options)
            self.equipment = Equipment.of(self._toolkit)
        self._executor = ThreadPoolExecutor(max_workers=1)
        self._tell, self._stop = tell, threading.Event()

    def capacity(self) -> int:
        return 1

    def submit(self, job: Job) -> Future[Enrolled]:
        return self._executor.submit(run_job, self._toolkit, job, self._tell_or_stop)

    def collect(self, job: Job, done: Future[Enrolled]) -> Enrolled:
        return done.result()

    def close(self) -> None:
        self._stop.set()
        self._executor.shutdown(cancel_futures=True)

    def _tell_or_stop(self, stage: str, done: int, total: int | None, score: float | None) -> None:
        # Ctrl-C reaches only the main thread. It is passed on once, so the job can save its work.
        if self._stop.is_set():
            self._stop.clear()
            raise KeyboardInterrupt
        self._tell(stage, done, total, score)
