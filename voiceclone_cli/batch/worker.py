"""What a Dask worker does: it makes a voice from bytes, in a temporary folder."""

import tempfile
import threading
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from distributed import get_worker

from voiceclone_cli.batch.jobs import Equipment, Job, JobError, failing_alone, run_job
from voiceclone_cli.enrollment.models import Options, Toolkit
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.run import no_progress, working
from voiceclone_cli.errors import VoicecloneError
from voiceclone_cli.files import write_bytes
from voiceclone_cli.tts.voice import sidecar

# A worker takes one job at a time, on all its threads. Jobs side by side would each need a model's
# memory, and would undo each other's limit on BLAS, which holds for the whole process.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Parcel:
    """The paths are the client's, and serve only to word messages."""

    recordings: dict[str, bytes]
    voice: str


@dataclass(frozen=True)
class Answer:
    result: dict[str, Any]  # the fields of `Enrolled` that are not paths
    files: list[bytes | None]  # as `products` lists them


def products(outputs: Outputs) -> list[Path]:
    return [outputs.voice, sidecar(outputs.voice), outputs.preview]


def _open_on_worker(options: Options) -> Toolkit:
    return Toolkit.open(replace(options, threads=options.threads or get_worker().state.nthreads))


def inspect_worker(options: Options, wanted_version: str) -> tuple[Equipment, str, list[str]]:
    """Its equipment, the name that it found the model by, and its warnings."""
    if (own := version("voiceclone-cli")) != wanted_version:
        raise VoicecloneError(f"voiceclone {own} is installed. Install {wanted_version} there.")
    with _ONE_AT_A_TIME, working(threads=1) as warnings:
        toolkit = _open_on_worker(options)
        return Equipment.of(toolkit), toolkit.located.name, warnings


def enroll_on_worker(options: Options, parcel: Parcel) -> Answer:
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
        return Answer(
            fields | {"warnings": list(map(as_client_says, result.warnings))},
            [path.read_bytes() if path.exists() else None for path in products(job.outputs)],
        )
