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


def run_python(*arguments: object) -> Run:
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        stdout = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Run(time.perf_counter() - started, megabytes, stdout)


def run_voiceclone(*arguments: object) -> Run:
    return run_python("-m", "voiceclone_cli", *arguments)


def report(line: str, met: object) -> bool:
    print(f"{'ok    ' if met else 'MISSED'} {line}", flush=True)
    return bool(met)
