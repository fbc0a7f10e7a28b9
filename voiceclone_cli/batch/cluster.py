"""Making voices on a Dask cluster that shares no disk with us: files travel as bytes."""

import logging
import os
import textwrap
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import dask
from distributed import Client, KilledWorker
from distributed.utils import silence_logging_cmgr

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import Events, notify
from voiceclone_cli.base.input import reading
from voiceclone_cli.base.output import replacing
from voiceclone_cli.batch.backend import JobError, failing_alone
from voiceclone_cli.batch.worker import (
    Request,
    Response,
    enroll_on_worker,
    inspect_worker,
)
from voiceclone_cli.enrollment.models import ModelInfo
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.recordings import text_beside
from voiceclone_cli.enrollment.result import Enrolled, LeftOut
from voiceclone_cli.tts.voice_files import write_voice

_MOST_BYTES = 1 << 30  # of one voice's recordings, which the scheduler holds in memory
_CONNECT_SECONDS = 5


class _Client(Client):
    def __init__(self, address: str, **options: Any) -> None:
        try:
            super().__init__(address, set_as_default=False, **options)
        except BaseException:
            self.close()  # left open, it would hold up the program's exit for a minute
            raise


class Cluster:
    def __init__(self, address: str, template: EnrollOptions) -> None:
        self._address, self._own_model = address, _model_here(template)
        # Paths travel as text, since Python cannot unpickle another system's kind of Path.
        texts: dict[str, Any] = {
            k: str(v) for k, v in vars(template).items() if isinstance(v, Path)
        }
        options = replace(replace(template, **texts), config=template.settings, events=Events())
        try:
            # A short wait finds a wrong address; Dask's long one then bears with a busy scheduler.
            _Client(address, timeout=_CONNECT_SECONDS).close()
            self._client = _Client(address)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at '{address}'. Start one with `dask scheduler`, and"
                " give the address that it prints."
            ) from error
        self._executor = self._client.get_executor(pure=False)
        try:
            self.info = self._inspect(options)
        except BaseException:
            self.close()
            raise
        # Named, so that no other worker falls back on another default.
        self._options = replace(
            options,
            model=options.model or self.info.source,
            speaker_encoder=options.speaker_encoder or self.info.speaker_encoder,
        )

    def capacity(self) -> int:
        with self._staying_in_touch():
            return max(len(self._client.nthreads()), 1)

    def submit(self, job: EnrollOptions) -> Future[Response]:
        return self._submit(enroll_on_worker, _pack(job, self._options))

    def collect(self, outputs: Outputs, done: Future[Response]) -> Enrolled:
        try:
            with self._staying_in_touch():
                response = done.result()
        except KilledWorker as error:
            raise JobError(
                "Every worker that took this voice died. Give the workers more memory."
            ) from error
        for warning in response.result["warnings"]:
            notify("poor input", warning)
        voice = response.voice
        if self._own_model:
            voice = replace(voice, metadata=voice.metadata | {"model_source": self._own_model})
        # The preview takes its place last, so that a full disk replaces neither.
        with failing_alone(), replacing(outputs.preview) as preview:
            preview.write_bytes(response.preview)
            write_voice(outputs.voice, voice)
        outputs.remove_checkpoint()
        fields: dict[str, Any] = response.result | {
            "adapter": outputs.voice if response.result["style_alone"] else None,
            "left_out": [LeftOut(Path(row[0]), *row[1:]) for row in response.left_out],
        }
        return Enrolled(outputs.voice, outputs.preview, **fields)

    def close(self) -> None:
        with silence_logging_cmgr(logging.CRITICAL):  # or a lost scheduler costs a traceback
            self._client.close()  # the scheduler forgets a client's tasks when it leaves

    def _inspect(self, options: EnrollOptions) -> ModelInfo:
        if not self._client.nthreads():
            notify("info", f"{self._address} has no workers yet. Waiting for one.")
        answer = self._submit(inspect_worker, options, version("voiceclone-cli"))
        with self._staying_in_touch():
            error = answer.exception()
        if isinstance(error, VoicecloneError):
            raise type(error)(f"On a worker: {error.message}", *error.remedies) from error
        if error is not None:  # whatever unpickling raises where our code is missing or differs
            cause = textwrap.shorten(str(error).partition(". ")[0], 200)
            raise VoicecloneError(
                f"The cluster at {self._address} cannot run voiceclone ({cause}). Install this"
                " version on the scheduler and on every worker."
            ) from error
        info, notices = answer.result()
        for notice in notices:
            notify(notice.kind, notice.message, *notice.remedies)
        return info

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


def _model_here(options: EnrollOptions) -> str | None:
    """The path that `model` names, if this machine has it too. The voices should find it here."""
    if options.model is None or options.model in options.settings.models:
        return None
    path = Path(os.path.expanduser(options.model))
    return str(path.absolute()) if os.path.exists(path) else None


def _pack(job: EnrollOptions, options: EnrollOptions) -> Request:
    recordings, texts, room = {}, [], _MOST_BYTES
    for path in job.sources:
        with failing_alone(), reading(path):
            if (room := room - path.stat().st_size) < 0:
                raise JobError(
                    f"Its recordings exceed {_MOST_BYTES >> 30} GB, too much to send. A minute of"
                    " speech is enough."
                )
            recordings[str(path)] = path.read_bytes()
            texts.append(text_beside(path))
    return Request(recordings, texts, str(job.output), options)
