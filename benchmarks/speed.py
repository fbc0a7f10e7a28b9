"""Our speed and memory against onnxruntime's and PyTorch's, on full-size models.

    python benchmarks/speed.py MODELS [--only NAME ...] [--threads 1 2]

MODELS is a folder for the random-weight models, which are built if they are not there. Needs the
`benchmarks` extra, ../shared and an idle machine. Exits with 1 if a target is missed.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measuring import (
    CAMPPLUS,
    KOKORO_PRESETS,
    SAMPLES,
    SHARED,
    Child,
    report,
    run_python,
    run_voiceclone,
)

from voiceclone_cli.graph.runtime import relative_error


@dataclass(frozen=True)
class Race:
    peer: str
    least_speed: float  # as a multiple of the peer's
    # Of each output. Float32 gradients differ by percents where a ReLU's input changes sign.
    tolerances: tuple[float, ...]
    most_memory: Callable[[float], float] = lambda peers: np.inf  # in MB, given the peer's


LEAST_ROUNDS, LEAST_SECONDS = 3, 45
RACES = {
    "nsf-forward": Race("onnxruntime", 1.5, (1e-3,)),
    "nsf-backward": Race("PyTorch", 1.5, (1e-3, 0.05, 0.05), lambda peers: peers / 2),
    "vocoder-forward": Race("onnxruntime", 0.85, (1e-4,)),
    "supertonic-2": Race("PyTorch", 1.3, (1e-3, 0.05), lambda peers: peers),
    "supertonic-3": Race("PyTorch", 1.3, (1e-3, 0.05), lambda peers: peers),
}

FIRST_STEP = f"""
import os, sys, time, voiceclone_cli
def hear(progress):
    if progress.stage == "Fitting":
        print(time.time(), flush=True)
        if progress.done:
            os._exit(0)
voiceclone_cli.enroll({str(SAMPLES / "ref.wav")!r}, sys.argv[1], model="kokoro", force=True,
    speaker_encoder={str(CAMPPLUS)!r}, presets={str(KOKORO_PRESETS)!r},
    events=voiceclone_cli.Events(hear))
"""
# A layer transforms its weights when it first runs. Here every layer is made to, with no audio.
LOAD_NSF = """
import sys, time, voiceclone_cli
started = time.perf_counter()
generator = voiceclone_cli.load_vocoder(sys.argv[1]).generator
convs = [generator.conv_pre, *(stage.ups.phases for stage in generator.stages), generator.conv_post]
blocks = [block for stage in generator.stages for block in stage.mrf.resblocks]
for conv in [*convs, *(conv for block in blocks for conv in block.convs1 + block.convs2)]:
    conv.winograd
print(time.perf_counter() - started)
"""


def build_models(models: Path) -> None:
    tools = SHARED / "tools"
    if not (models / "nsf/model.onnx").exists():
        run_python(tools / "make_nsf.py", "full", models / "nsf")
    for version in (2, 3):
        if not ((folder := models / f"supertonic-{version}") / "golden.npz").exists():
            release = SHARED / f"oracles/supertonic/v{version}-small"
            options = ("--version", version, "--size", "full", "--release", release)
            run_python(tools / "supertonic_twin/make_twin.py", *options, "--out", folder)


def summary(ratios: Sequence[float]) -> str:
    return f"{np.median(ratios):.2f} x ({min(ratios):.2f} to {max(ratios):.2f})"


def race(name: str, models: Path, threads: int, scratch: Path) -> bool:
    """The two take turns, so that a slow spell of the machine hits both. The median turn counts."""
    script, rules = Path(__file__).with_name("contenders.py"), RACES[name]
    files = {contender: scratch / f"{contender}.npz" for contender in (name, f"{name}-peer")}
    children: list[Child] = []
    for contender, file in files.items():  # one loads and warms up at a time
        children.append(Child(script, contender, models, threads, file))
        children[-1].ask()
    rounds: list[list[float]] = []
    while len(rounds) < LEAST_ROUNDS or np.sum(rounds) < LEAST_SECONDS:
        rounds.append([float(child.ask()) for child in children])

    speeds = [theirs / ours for ours, theirs in rounds]
    ours, theirs = np.median(rounds, axis=0)
    memory, their_memory = (child.finish().peak_megabytes for child in children)
    outputs, expected = (np.load(file).values() for file in files.values())
    errors = [relative_error(*pair) for pair in zip(outputs, expected, strict=True)]
    return report(
        f"{name}, {threads} thread(s): {summary(speeds)} {rules.peer}, {ours:.2f} s against"
        f" {theirs:.2f}; {memory:.0f} MB against {their_memory:.0f}; outputs differ by"
        f" {', '.join(f'{error:.0e}' for error in errors)}",
        np.median(speeds) >= rules.least_speed
        and memory <= rules.most_memory(their_memory)
        and np.less_equal(errors, rules.tolerances).all(),
    )


def scaling(models: Path, scratch: Path) -> Iterator[bool]:
    """Two processes share nothing, so they show what the machine's second core is worth."""
    from contenders import mel_and_f0

    def vocode(seconds: int, threads: int, processes: int = 1) -> float:
        for name, array in zip(("mel.npy", "f0.npy"), mel_and_f0(seconds), strict=True):
            np.save(scratch / name, array)
        files = (scratch / "mel.npy", "--f0", scratch / "f0.npy")
        options = ("--model", models / "nsf/model.ckpt", "--threads", threads)
        command = ("-m", "voiceclone_cli", "vocode", *files, *options)
        children = [Child(*command, "-o", scratch / f"{i}.wav") for i in range(processes)]
        return max(child.finish().seconds for child in children)

    short, long, alone, apart = np.transpose(
        [(vocode(12, 2), vocode(120, 2), vocode(120, 1), vocode(60, 1, 2)) for _ in range(3)]
    )
    yield report(
        f"vocode, 120 s: 2 threads are {summary(alone / long)} 1; two processes with half each are"
        f" {summary(alone / apart)}",
        np.median(alone / long) >= 1.7,
    )
    yield report(
        f"vocode: 120 s take {summary(long / short)} as long as 12 s", np.median(long / short) <= 11
    )


def start_up(models: Path, scratch: Path) -> Iterator[bool]:
    for command in ("--help", "gap-matrix"):
        seconds = min(run_voiceclone(command).seconds for _ in range(3))
        yield report(f"voiceclone {command}: {seconds:.2f} s", seconds < 0.5)
    seconds = min(float(run_python("-c", LOAD_NSF, models / "nsf/model.ckpt").stdout) for _ in "12")
    yield report(f"Loading the NSF checkpoint, with its transforms: {seconds:.2f} s", seconds < 2)
    for _ in range(2):
        started = time.time()
        times = run_python("-c", FIRST_STEP, scratch / "voice.bin").stdout.split()
    reached, finished = (float(moment) - started for moment in times)
    yield report(
        f"A second Kokoro enrollment reaches its first step at {reached:.1f} s, and ends it at"
        f" {finished:.1f} s",
        reached < 15,
    )


def main() -> None:
    extras = {"scaling": scaling, "start-up": start_up}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*RACES, *extras], default=[*RACES, *extras])
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    options = parser.parse_args()

    build_models(options.models)
    verdicts: list[bool] = []
    with tempfile.TemporaryDirectory() as folder:
        for name in options.only:
            if name in extras:
                verdicts += extras[name](options.models, Path(folder))
            else:
                verdicts += [race(name, options.models, n, Path(folder)) for n in options.threads]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
