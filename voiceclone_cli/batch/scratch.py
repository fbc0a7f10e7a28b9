"""A worker's folder for one job. It holds someone's recordings, so it must not outlast the job."""

import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voiceclone_cli.base.locks import HeldError, holding

_PREFIX = "voiceclone-job-"

# Dask ends a worker without unwinding its jobs, and a job's thread cannot handle a signal. So a
# small process removes the folder when its input closes, which happens however the worker ends.
_JANITOR = """
import os, shutil, signal, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print(flush=True)
sys.stdin.read()
shutil.rmtree(sys.argv[1], ignore_errors=True)
os.unlink(sys.argv[2])
"""


@contextmanager
def job_folder() -> Iterator[Path]:
    """A private, empty folder. Those that dead jobs left, as after a power cut, are swept first."""
    root = Path(tempfile.gettempdir())
    for other in filter(Path.is_dir, root.glob(f"{_PREFIX}*")):
        with suppress(HeldError, OSError), holding(_lock_of(other)):
            shutil.rmtree(other)
    folder = root / f"{_PREFIX}{secrets.token_hex(8)}"
    with holding(_lock_of(folder)), _removing(folder):  # held first, so that no one sweeps it
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def _removing(folder: Path) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", _JANITOR, folder, _lock_of(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # or a signal to the worker's group would end it too
    ) as janitor:
        assert janitor.stdout is not None
        janitor.stdout.readline()  # it now ignores SIGTERM
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _lock_of(folder: Path) -> Path:
    return folder.with_suffix(".lock")
