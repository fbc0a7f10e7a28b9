"""What a Dask worker does: it makes a voice from bytes, in a temporary folder."""

import threading
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from distributed import get_worker

from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.base.events import Events, Notice
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.batch.backend import JobError, failing_alone, open_models, run_job
from voiceclone_cli.batch.scratch import job_folder
from voiceclone_cli.enrollment.models import ModelInfo
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.sources import transcript_path
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.tts.voice_files import read_voice

# A worker takes one job at a time, on all its threads. Jobs side by side would each need a model's
# memory, and would undo each other's limit on BLAS, which holds for the whole process.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Request:
    """The paths are the client's, and serve only to word messages."""

    recordings: dict[str, bytes]
    transcripts: list[str | None]  # from beside each recording
    voice: str
    options: EnrollOptions  # without its recordings and its output


@dataclass(frozen=True)
class Response:
    result: dict[str, Any]  # the fields of `Enrolled` that are not paths
    left_out: list[tuple[str, str, float | None, float | None]]  # `LeftOut`s, with paths as text
    voice: Voice
    preview: bytes


def _on_this_worker(options: EnrollOptions, events: Events) -> EnrollOptions:
    threads = options.settings.threads or get_worker().state.nthreads
    return replace(options, threads=threads, events=events)


def inspect_worker(options: EnrollOptions, wanted_version: str) -> tuple[ModelInfo, list[Notice]]:
    """Its models, and the notices that opening them gave."""
    if (own := version("voiceclone-cli")) != wanted_version:
        raise VoicecloneError(f"voiceclone {own} is installed. Install {wanted_version} there.")
    notices: list[Notice] = []
    with _ONE_AT_A_TIME, (events := Events(on_notice=notices.append)).listening():
        return open_models(_on_this_worker(options, events))[0].info, notices


def enroll_on_worker(request: Request) -> Response:
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]  # cancelled when its client leaves
    options = _on_this_worker(
        request.options, Events(is_cancelled=lambda: task.state == "cancelled")
    )
    with _ONE_AT_A_TIME, job_folder() as folder:
        try:
            opened = open_models(options)
        except VoicecloneError as error:
            message = f"On the worker {worker.address}: {error.message}"
            raise type(error)(message, *error.remedies) from error
        originals = [Path(name) for name in (*request.recordings, request.voice)]
        *recordings, voice = copies = [
            folder / f"{index}-copy{path.suffix}" for index, path in enumerate(originals)
        ]

        def as_client_says(message: str) -> str:
            for copy, original in zip(copies, originals, strict=True):
                message = message.replace(str(copy.with_suffix("")), str(original.with_suffix("")))
            return message

        try:
            with failing_alone():
                for path, content in zip(recordings, request.recordings.values(), strict=True):
                    write_bytes(path, content)
                for path, text in zip(recordings, request.transcripts, strict=True):
                    if text:
                        write_bytes(transcript_path(path), text.encode())
            result = run_job(replace(options, recordings=recordings, output=voice), opened)
        except JobError as error:
            raise JobError(as_client_says(error.message), *error.remedies) from error
        fields = {key: value for key, value in vars(result).items() if not isinstance(value, Path)}
        left_out = [
            (as_client_says(str(each.file)), as_client_says(each.reason), each.start, each.end)
            for each in fields.pop("left_out")
        ]
        fields["warnings"] = list(map(as_client_says, result.warnings))
        return Response(fields, left_out, read_voice(voice), result.preview.read_bytes())
