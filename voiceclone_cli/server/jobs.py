"""Long work for a server: one `enroll` or `narrate` at a time, each in a process of its own.

A fit needs 2 GB and limits the threads of its whole process, so it cannot run beside the speech.
"""

import os
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import Notice, Progress, notify
from voiceclone_cli.base.locks import HeldError, holding
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.config.settings import Config
from voiceclone_cli.server.job_process import FREE_MEMORY, Command, Order, Report

FORMAT_VERSION = 1
NICENESS = 10  # speech then gets nine tenths of a core that both want
STOP_SECONDS = 20  # for a job to save its work. One that takes longer is killed.
_PACE_SECONDS = 60  # the time left goes by the pace over this long
_KILLED = -9  # the exit code after SIGKILL, which a system that is out of memory sends

State = Literal["waiting", "running", "stopping", "stopped", "failed", "done"]


class Job(msgspec.Struct, kw_only=True):
    """What is stored as ID.json. One that is `stopped` or `failed` can be resumed."""

    version: int = FORMAT_VERSION
    id: str
    command: Command
    arguments: dict[str, Any]  # the command's keywords
    title: str
    created: float
    state: State = "waiting"
    progress: Progress | None = None
    seconds_left: float | None = None  # of the stage that `progress` counts
    notices: list[Notice] = []
    error: Notice | None = None
    result: dict[str, Any] | None = None  # as the command's --json

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running", "stopping")


class Jobs:
    """The jobs that are kept in `folder`, which one server at a time may use.

    Use it in a `with`, or call `close`. No job outlives its server, even one that is killed.
    """

    def __init__(self, folder: Path, settings: Config) -> None:
        self._folder, self._settings = folder, settings
        self._held = ExitStack()
        folder.mkdir(0o700, parents=True, exist_ok=True)
        try:
            self._held.enter_context(holding(folder / "lock"))
        except HeldError:
            raise InputError(f"Another voiceclone is using {folder}. Stop that one.") from None
        stored = filter(None, map(_read, folder.glob("*.json")))
        self._jobs = {job.id: job for job in sorted(stored, key=lambda job: job.created)}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._changed = threading.Condition()
        self._queue = ThreadPoolExecutor(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def all(self) -> list[Job]:
        """The oldest first. They change as the work goes on."""
        return list(self._jobs.values())

    def start(self, command: Command, title: str, **arguments: object) -> Job:
        """Queue `command(**arguments)`. Paths should be absolute, to hold after a restart."""
        job = Job(
            id=secrets.token_hex(8),
            command=command,
            arguments=msgspec.to_builtins(arguments, enc_hook=os.fspath),
            title=title,
            created=time.time(),
        )
        with self._changed:
            self._enqueue(job)
            self._jobs[job.id] = job
        return job

    def resume(self, job: Job) -> None:
        with self._changed:
            if job.state in ("stopped", "failed"):
                if job.command == "enroll":  # a book goes on by itself
                    job.arguments["resume"] = True
                job.progress, job.notices, job.error = None, [], None
                self._enqueue(job)

    def cancel(self, job: Job) -> None:
        """Returns at once. A job that is running first saves its work."""
        with self._changed:
            if job.state == "waiting":
                self._set(job, "stopped")
            elif job.state == "running":
                job.state = "stopping"
                _stop(self._processes[job.id])

    def wait(self, job: Job, seconds: float | None = None) -> bool:
        """Whether it has ended, in any way, within that time."""
        with self._changed:
            return self._changed.wait_for(lambda: not job.is_active, seconds)

    def forget(self, job: Job) -> None:
        """Stop it and remove its record. What it wrote stays."""
        self.cancel(job)
        self.wait(job)
        self._jobs.pop(job.id, None)
        self._path(job).unlink(missing_ok=True)

    def close(self) -> None:
        for job in reversed(self.all()):
            self.cancel(job)
        self._queue.shutdown()
        self._held.close()

    def _enqueue(self, job: Job) -> None:
        self._set(job, "waiting")
        self._queue.submit(self._run, job)

    def _set(self, job: Job, state: State) -> None:
        job.state, job.seconds_left = state, None
        self._changed.notify_all()
        try:
            write_bytes(self._path(job), msgspec.json.format(msgspec.json.encode(job)))
        except VoicecloneError as error:  # the work itself may still succeed
            notify("failed", error.message)

    def _path(self, job: Job) -> Path:
        return self._folder / f"{job.id}.json"

    def _run(self, job: Job) -> None:
        try:
            with self._changed:
                if job.state != "waiting":  # it was cancelled in the queue
                    return
                order = Order(job.command, job.arguments, self._settings)
                process = self._processes[job.id] = _launch(order)
                self._set(job, "running")
            with process:
                _follow(job, process)
            cause = _why_it_ended(process.returncode)
        except OSError as error:
            cause = f"The work could not start: {error.strerror}."
        with self._changed:
            self._processes.pop(job.id, None)
            if job.result is not None:
                self._set(job, "done")
            elif job.state == "stopping":
                self._set(job, "stopped")
            else:
                job.error = job.error or Notice("failed", cause)
                self._set(job, "failed")


def _read(path: Path) -> Job | None:
    try:
        job = msgspec.json.decode(path.read_bytes(), type=Job)
    except (OSError, ValueError):
        job = None
    if not job or job.version != FORMAT_VERSION or job.id != path.stem:
        notify("left out", f"{path} is not a job that this voiceclone can read.")
        return None
    if job.is_active:  # when its server was killed
        job.state = "stopped"
    return job


def _launch(order: Order) -> subprocess.Popen[bytes]:
    # -P: a file in the working folder must not take the place of a module.
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "voiceclone_cli.server.job_process", str(NICENESS)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),  # Windows has no nice
    )
    assert process.stdin
    process.stdin.write(msgspec.json.encode(order) + b"\n")
    process.stdin.flush()
    return process


def _stop(process: subprocess.Popen[bytes]) -> None:
    assert process.stdin
    with suppress(OSError):
        process.stdin.close()
    timer = threading.Timer(STOP_SECONDS, process.kill)
    timer.daemon = True
    timer.start()


def _follow(job: Job, process: subprocess.Popen[bytes]) -> None:
    """Copy what the process reports into `job`, until it ends."""
    pace = Pace()
    for line in process.stdout or ():
        if not line.endswith(b"\n"):  # it was killed as it wrote
            break
        report = msgspec.json.decode(line, type=Report)
        if report.progress:
            job.progress = report.progress
            job.seconds_left = pace.seconds_left(report.progress, time.monotonic())
        if report.notice and report.notice not in job.notices:
            job.notices.append(report.notice)
        job.error, job.result = report.error or job.error, report.result or job.result


def _why_it_ended(exit_code: int) -> str:
    """For a process that reported neither a result nor an error."""
    if exit_code == _KILLED:
        return f"The work was ended from outside, most likely for lack of memory. {FREE_MEMORY}"
    if exit_code == -signal.SIGTERM:
        return "Another program ended the work. Try again."
    return "The work crashed. Try again. If it recurs, report what voiceclone's terminal shows."


class Pace:
    """Estimates the time left from recent reports, since resumed work begins with a rush."""

    def __init__(self) -> None:
        self._total: int | None = None
        self._points: deque[tuple[float, int]] = deque()  # seconds, and how much was done

    def seconds_left(self, progress: Progress, now: float) -> float | None:
        points = self._points
        if progress.total != self._total or (points and progress.done < points[-1][1]):
            self._total = progress.total
            points.clear()
        points.append((now, progress.done))
        while len(points) > 2 and now - points[1][0] > _PACE_SECONDS:
            points.popleft()
        then, done = points[0]
        if not progress.total or progress.done == done:
            return None
        return (progress.total - progress.done) * (now - then) / (progress.done - done)
