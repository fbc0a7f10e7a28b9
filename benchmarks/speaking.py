"""Whether the memory of `Synthesizer` and of `say` grows with the text.

    python benchmarks/speaking.py [--model kokoro] [--characters 1000 100000]

Without --model it speaks with a miniature Supertonic, whose audio is as long as a real one's.
It exits with 1 if a target is missed, and needs a POSIX system.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from measuring import report, run_python

from voiceclone_cli.tts.prompts import stock_texts

MAX_GROWTH = 1.3

# Each runs in a process of its own, given the model, a text file and an output.
BUILD = """
import pathlib, sys
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
build_tiny_supertonic(pathlib.Path(sys.argv[1]))
"""
PROGRAMS = {
    "Synthesizer": "for _ in Synthesizer(sys.argv[1]).stream(open(sys.argv[2]).read()): pass",
    "say": "say(open(sys.argv[2]).read(), sys.argv[3], model=sys.argv[1])",
}


def prose(characters: int) -> str:
    """Shuffled sentences, so that the pieces differ in length as a book's do."""
    sentences = stock_texts()["en"].fitting
    return " ".join(random.Random(0).choices(sentences, k=characters))[:characters]


def stays_flat(name: str, model: str, lengths: list[int], scratch: Path) -> bool:
    program = f"import sys\nfrom voiceclone_cli import {name}\n{PROGRAMS[name]}"
    peaks = []
    for characters in lengths:
        (scratch / "text").write_text(prose(characters))
        run = run_python("-c", program, model, scratch / "text", scratch / "speech.wav")
        peaks.append(run.peak_megabytes)
        print(f"       {name}, {characters:,} characters: {peaks[-1]:.0f} MB", flush=True)
    growth = peaks[-1] / peaks[0]
    return report(f"{name} grows {growth:.2f} x", growth <= MAX_GROWTH)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model")
    parser.add_argument("--characters", type=int, nargs="+", default=[1_000, 100_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = options.model or f"{scratch}/miniature"
        if not options.model:
            run_python("-c", BUILD, model)
        met = [stays_flat(name, model, options.characters, Path(scratch)) for name in PROGRAMS]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
