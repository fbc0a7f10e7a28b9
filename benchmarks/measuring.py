"""What the benchmarks share. Memory is measured the POSIX way."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
SHARED = ROOT.parent / "shared"
CAMPPLUS = SHARED / "encoders" / "campplus_zh_en_advanced.onnx"
KOKORO_PRESETS = SHARED / "kokoro-voices"


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float
    stdout: str


class Child:
    """A Python process whose peak memory is wanted."""

    def __init__(self, *arguments: object) -> None:
        self._command = [sys.executable, *map(str, arguments)]
        self._started = time.perf_counter()
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, text=True)
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout

    def ask(self) -> str:
        """Send an empty line, and wait for one back."""
        print(file=self._stdin, flush=True)
        return self._stdout.readline() or self.finish().stdout

    def finish(self) -> Run:
        self._stdin.close()
        stdout = self._stdout.read()
        _, status, usage = os.wait4(self._process.pid, 0)
        if status:
            sys.exit(f"Failed: {' '.join(self._command)}")
        megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        return Run(time.perf_counter() - self._started, megabytes, stdout)


def run_python(*arguments: object) -> Run:
    return Child(*arguments).finish()


def run_voiceclone(*arguments: object) -> Run:
    return run_python("-m", "voiceclone_cli", *arguments)


def report(line: str, met: object) -> bool:
    print(f"{'ok    ' if met else 'MISSED'} {line}", flush=True)
    return bool(met)
