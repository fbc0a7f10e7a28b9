"""What the benchmarks share. Memory is measured the POSIX way."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
SAMPLES = ROOT / "samples"
SHARED = ROOT.parent / "shared"
CAMPPLUS = SHARED / "encoders" / "campplus_zh_en_advanced.onnx"
KOKORO_PRESETS = SHARED / "kokoro-voices"


class Run(NamedTuple):
    """What one go at a piece of work took."""

    seconds: float
    peak_megabytes: float | None = None
    first: float | None = None  # seconds to the first result, where that comes before the end
    stdout: bytes = b""


class Child:
    """A Python process, timed from its start.

    Its peak memory is that of the largest process in its tree, not their sum. A child also starts
    from the peak of the process that launches it, so keep that one small.
    """

    def __init__(self, *arguments: object) -> None:
        self._command = [sys.executable, *map(str, arguments)]
        self.started = time.perf_counter()
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe)
        assert self._process.stdin and self._process.stdout
        self._stdin, self.stdout = self._process.stdin, self._process.stdout

    def ask(self) -> bytes:
        """Send an empty line, and wait for one back."""
        self._stdin.write(b"\n")
        self._stdin.flush()
        return self.stdout.readline() or self.finish().stdout

    def finish(self, stop: bool = False) -> Run:
        """Wait for it to end. A server has to be told to `stop`."""
        if stop:
            self._process.terminate()
        self._stdin.close()
        stdout = self.stdout.read()
        _, status, usage = os.wait4(self._process.pid, 0)
        if status and not stop:
            sys.exit(f"Failed: {' '.join(self._command)[:500]}")
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Run(time.perf_counter() - self.started, megabytes, stdout=stdout)


def run_python(*arguments: object) -> Run:
    return Child(*arguments).finish()


def run_voiceclone(*arguments: object) -> Run:
    return run_python("-m", "voiceclone_cli", *arguments)


def report(line: str, met: object) -> bool:
    print(f"{'ok    ' if met else 'MISSED'} {line}", flush=True)
    return bool(met)
