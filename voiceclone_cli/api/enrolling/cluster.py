"""Making voices on a Dask cluster that shares no disk with us: files travel as bytes."""

import logging
import tempfile
import textwrap
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dask
from distributed import Client, KilledWorker, get_worker
from distributed.utils import silence_logging_cmgr

from voiceclone_cli.api.enrolled import Enrolled
from voiceclone_cli.api.enrolling.jobs import Equipment, Job, JobError, failing_alone, run_job
from voiceclone_cli.api.enrolling.outputs import Outputs
from voiceclone_cli.api.enrolling.run import no_progress, working
from voiceclone_cli.api.enrolling.toolkit import Options, Toolkit
from voiceclone_cli.errors import InputError, VoicecloneError
from voiceclone_cli.files import replacing, write_bytes
from voiceclone_cli.tts.voice import sidecar

logger = logging.getLogger(__name__)

_MOST_BYTES = 1 << 30  # of one voice's recordings, which the scheduler holds in memory
# A worker takes one job at a time, on all its threads. Jobs side by side would each need a model's
# memory, and would undo each other's limit on BLAS, which holds for the whole process.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class _Parcel:
    """The paths are the client's, and serve only to word messages."""

    recordings: dict[str, bytes]
    voice: str


@dataclass(frozen=True)
class _Answer:
    result: dict[str, Any]  # the fields of `Enrolled` that are not paths
    files: list[bytes | None]  # as `_products` lists them


class _Client(Client):
    def __init__(self, address: str) -> None:
        try:
            super().__init__(address, set_as_default=False)
        except BaseException:
            self.close()  # left open, it would hold up the program's exit for a minute
            raise


class Cluster:
    def __init__(self, address: str, options: Options) -> None:
        self._address = address
        # Paths travel as text, since Python cannot unpickle another system's kind of Path.
        texts: dict[str, Any] = {k: str(v) for k, v in vars(options).items() if isinstance(v, Path)}
        options = replace(options, **texts)
        try:
            self._client = _Client(address)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at '{address}'. Start one with `dask scheduler`, and"
                " give the address that it prints."
            ) from error
        self._executor = self._client.get_executor(pure=False)
        try:
            self.equipment, model = self._inspect(options)
        except BaseException:
            self.close()
            raise
        # Named, so that no other worker falls back on another default.
        self._options = replace(
            options,
            model=options.model or model,
            speaker_encoder=options.speaker_encoder or self.equipment.speaker_encoder,
        )

    def capacity(self) -> int:
        with self._staying_in_touch():
            return max(len(self._client.nthreads()), 1)

    def submit(self, job: Job) -> Future[_Answer]:
        return self._submit(_enroll_on_worker, self._options, _pack(job))

    def collect(self, job: Job, done: Future[_Answer]) -> Enrolled:
        try:
            with self._staying_in_touch():
                delivery = done.result()
        except KilledWorker as error:
            raise JobError(
                "Every worker that took this voice died. Give the workers more memory."
            ) from error
        for warning in delivery.result["warnings"]:
            logger.warning("%s", warning)
        with failing_alone(), ExitStack() as together:  # a full disk replaces none of them
            for path, content in zip(_products(job.outputs), delivery.files, strict=True):
                if content is not None:
                    together.enter_context(replacing(path)).write_bytes(content)
        job.outputs.checkpoint.unlink(missing_ok=True)
        return Enrolled(job.outputs.voice, job.outputs.preview, **delivery.result)

    def close(self) -> None:
        with silence_logging_cmgr(logging.CRITICAL):  # or a lost scheduler costs a traceback
            self._client.close()  # the scheduler forgets a client's tasks when it leaves

    def _inspect(self, options: Options) -> tuple[Equipment, str]:
        if not self._client.nthreads():
            logger.info("%s has no workers yet. Waiting for one.", self._address)
        answer = self._submit(_inspect_worker, options, version("voiceclone-cli"))
        with self._staying_in_touch():
            error = answer.exception()
        if isinstance(error, VoicecloneError):
            raise type(error)(f"On a worker: {error}") from error
        if error is not None:  # whatever unpickling raises where our code is missing or differs
            cause = textwrap.shorten(str(error).partition(". ")[0], 200)
            raise VoicecloneError(
                f"The cluster at {self._address} cannot run voiceclone ({cause}). Install this"
                " version on the scheduler and on every worker."
            ) from error
        equipment, model, warnings = answer.result()
        for warning in warnings:
            logger.warning("%s", warning)
        return equipment, model

    def _submit(self, work: Callable[..., Any], *arguments: object) -> Future[Any]:
        # Dask would have us scatter large arguments, but scattered data dies with its worker.
        quiet = {"distributed.admin.large-graph-warning-threshold": 2 * _MOST_BYTES}
        with dask.config.set(quiet), self._staying_in_touch():
            return self._executor.submit(work, *arguments)

    @contextmanager
    def _staying_in_touch(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise ConnectionError
            yield
        except (CancelledError, OSError) as error:
            raise VoicecloneError(
                f"The scheduler at {self._address} was lost. The finished voices are kept: start"
                " it again and repeat the command."
            ) from error


def _pack(job: Job) -> _Parcel:
    try:
        if sum(path.stat().st_size for path in job.recordings) > _MOST_BYTES:
            raise JobError(
                f"Its recordings exceed {_MOST_BYTES >> 30} GB, too much to send. A minute of"
                " speech is enough."
            )
        return _Parcel(
            {str(path): path.read_bytes() for path in job.recordings}, str(job.outputs.voice)
        )
    except OSError as error:
        raise JobError(
            f"{error.filename} cannot be read: {error.strerror}. Check the path."
        ) from error


def _products(outputs: Outputs) -> list[Path]:
    return [outputs.voice, sidecar(outputs.voice), outputs.preview]


def _open_on_worker(options: Options) -> Toolkit:
    return Toolkit.open(replace(options, threads=options.threads or get_worker().state.nthreads))


def _inspect_worker(options: Options, wanted_version: str) -> tuple[Equipment, str, list[str]]:
    """Its equipment, the name that it found the model by, and its warnings."""
    if (own := version("voiceclone-cli")) != wanted_version:
        raise VoicecloneError(f"voiceclone {own} is installed. Install {wanted_version} there.")
    with _ONE_AT_A_TIME, working(threads=1) as warnings:
        toolkit = _open_on_worker(options)
        return Equipment.of(toolkit), toolkit.located.name, warnings


def _enroll_on_worker(options: Options, parcel: _Parcel) -> _Answer:
    with _ONE_AT_A_TIME, tempfile.TemporaryDirectory(prefix="voiceclone-") as folder:
        try:
            toolkit = _open_on_worker(options)
        except VoicecloneError as error:
            raise type(error)(f"On the worker {get_worker().address}: {error}") from error
        originals = [Path(name) for name in (*parcel.recordings, parcel.voice)]
        *recordings, voice = copies = [
            Path(folder, f"{index}-copy{path.suffix}") for index, path in enumerate(originals)
        ]

        def as_client_says(message: str) -> str:
            for copy, original in zip(copies, originals, strict=True):
                message = message.replace(str(copy.with_suffix("")), str(original.with_suffix("")))
            return message

        job = Job(recordings, Outputs(voice), resume=False)
        try:
            with failing_alone():
                for path, content in zip(recordings, parcel.recordings.values(), strict=True):
                    write_bytes(path, content)
            result = run_job(toolkit, job, no_progress)
        except JobError as error:
            raise JobError(as_client_says(str(error))) from error
        fields = {key: value for key, value in vars(result).items() if not isinstance(value, Path)}
        return _Answer(
            fields | {"warnings": list(map(as_client_says, result.warnings))},
            [path.read_bytes() if path.exists() else None for path in _products(job.outputs)],
        )
