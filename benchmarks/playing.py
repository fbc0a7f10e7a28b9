"""Kokoro's `Synthesizer` beside onnxruntime alone, on the same phonemes.

    python benchmarks/playing.py [--threads 1 2] [--turns 3] [--earlier CHECKOUT]

With --earlier, a one-sentence `say` is also timed as a whole process, against that version of
voiceclone. It exits with 1 if a target is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from measuring import ROOT, report

from voiceclone_cli import Synthesizer
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.store.catalog import locate
from voiceclone_cli.tts.kokoro.player import RuntimePlayer
from voiceclone_cli.tts.kokoro.style import model_inputs
from voiceclone_cli.tts.kokoro.text import Tokenizer, phonemize
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.voice_files import write_voice

SENTENCE = "The morning train was late again, so she walked along the river to work."
PARAGRAPH = (
    f"{SENTENCE} The path was still wet from the night's rain, and a few boats were already out on"
    " the water. By the time she reached the bridge, the sun had come through the clouds. She"
    " decided that she would walk every day."
)
LEAST_SPEED, MOST_WAIT, AS_FAST = 1.3, 0.2, 1.05

Times = dict[str, list[float]]


def in_turns(jobs: Mapping[str, Callable[[], object]], turns: int) -> Times:
    times: Times = {name: [] for name in jobs}
    for _ in range(turns):
        for name, job in jobs.items():
            time.sleep(0.2)  # onnxruntime's threads spin for a while after a run
            started = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - started)
    return times


def compare(label: str, a: list[float], b: list[float], is_met: Callable[[float], bool]) -> bool:
    ratios = np.divide(a, b)
    spread = f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
    seconds = f"{statistics.median(a):.2f} s / {statistics.median(b):.2f} s"
    return report(f"{label}: {spread}; {seconds}", is_met(np.median(ratios)))


def playing(threads: int, turns: int) -> list[bool]:
    folder = locate("kokoro", load_config(None).models).path
    assert folder
    weights, tokenizer = folder / "onnx" / "model.onnx", Tokenizer(folder / "tokenizer.json")
    plain, biases = mean_voice(), RuntimePlayer(weights, 1).biases
    adapted = plain | {name: np.full_like(bias, 0.01) for name, bias in biases.items()}
    scratch = tempfile.TemporaryDirectory()
    write_voice(plain_file := Path(scratch.name, "plain.bin"), plain)
    write_voice(adapted_file := Path(scratch.name, "adapted.bin"), adapted)
    speaker, options = Synthesizer("kokoro", threads=threads), onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(weights, options)

    def peer(text: str) -> Callable[[], object]:
        inputs = model_inputs(tokenizer.ids(phonemize(text, "en")), plain, 1)
        return partial(session.run, None, inputs)

    jobs = {
        "peer": peer(SENTENCE),
        "plain": lambda: list(speaker.stream(SENTENCE, plain_file)),
        "adapted": lambda: list(speaker.stream(SENTENCE, adapted_file)),
        "first": lambda: next(speaker.stream(PARAGRAPH, plain_file)),
    }
    peer("Hi.")(), list(speaker.stream("Hi.", plain_file))  # a first call also plans and pages in
    times = in_turns(jobs, turns)
    whole = in_turns({"all": peer(PARAGRAPH)}, 1)["all"] * turns
    print(f"       {threads} thread{'s' * (threads > 1)}")
    return [
        compare("speed", times["peer"], times["plain"], lambda x: x >= LEAST_SPEED),
        compare("time with an adapter", times["adapted"], times["plain"], lambda x: x <= AS_FAST),
        compare("wait for the first audio", times["first"], whole, lambda x: x <= MOST_WAIT),
    ]


def starting(earlier: Path, turns: int) -> bool:
    def say(checkout: Path) -> None:
        command = [sys.executable, "-m", "voiceclone_cli", "say", "This is my new voice."]
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        with tempfile.TemporaryDirectory() as scratch:
            run = partial(subprocess.run, check=True, capture_output=True)
            run([*command, "--model", "kokoro"], cwd=scratch, env=environment)

    times = in_turns({"now": partial(say, ROOT), "then": partial(say, earlier)}, turns)
    return compare("time of a whole `say`", times["now"], times["then"], lambda x: x <= AS_FAST)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int, nargs="*", default=[1, 2])
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--earlier", type=Path)
    options = parser.parse_args()
    met = [ok for threads in options.threads for ok in playing(threads, options.turns)]
    if options.earlier:
        met.append(starting(options.earlier, options.turns))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
