"""What `serve` adds to `Synthesizer`'s time, whether its memory grows, and how a short request
fares while a story is read to another client.

    python benchmarks/serving.py [--model M] [--voice FILE] [--pairs 8] [--requests 200] [--calls 8]

OpenAI's client asks on loopback. It exits with 1 if a target is missed, and needs Linux.
"""

import argparse
import itertools
import json
import mmap
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import openai
from measuring import report

from voiceclone_cli import Synthesizer
from voiceclone_cli.tts.prompts import stock_texts

MAX_SLOWDOWN = 1.10
MAX_GROWTH = 1.05
MAX_WAIT = 2.5  # of a short reply beside a story, against its time alone
FORMATS = ("mp3", "opus", "flac", "wav", "pcm")
REPLIES = ("Yes.", "Not today.", "The door is open.", "Good night.", "It is ten past four.", "No.")

Speak = Callable[[str, str], object]  # given a text and a format


@contextmanager
def serving(model: str, voice: str | None, threads: int | None) -> Iterator[tuple[Speak, int]]:
    """How to ask a server in a process of its own, and that process's id."""
    with tempfile.TemporaryDirectory() as folder:
        for file in Path(voice).parent.glob(f"{Path(voice).name}*") if voice else ():
            shutil.copy(file, folder)  # with its metadata and its adapter
        flags = ["--voices", folder, "--model", model, "--port", "0", "--api-key", "key", "--json"]
        flags += ["--threads", str(threads)] if threads else []
        command = [sys.executable, "-m", "voiceclone_cli", "serve", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                lines = itertools.takewhile(lambda line: line != "}\n", server.stdout)
                started = json.loads("".join(lines) + "}")
                direct = openai.DefaultHttpxClient(trust_env=False)  # never through a proxy
                client = openai.OpenAI(base_url=started["url"], api_key="key", http_client=direct)

                def speak(text: str, form: Any) -> object:
                    return client.audio.speech.create(
                        model="tts-1", voice=started["voices"][0], input=text, response_format=form
                    )

                yield speak, server.pid
            finally:
                server.terminate()


def adds_little(served: Speak, direct: Speak, pairs: int) -> bool:
    """In mp3, which clients ask for by default. Each side goes first in half of the pairs."""
    ratios = []
    for index, prompt in zip(range(-1, pairs), itertools.cycle(stock_texts()["en"].fitting)):
        seconds = {}
        for speak in (served, direct) if index % 2 else (direct, served):
            started = time.perf_counter()
            speak(prompt, "mp3")
            seconds[speak] = time.perf_counter() - started
        ratios.append(seconds[served] / seconds[direct])
    ratio = statistics.median(ratios[1:])  # the first pair warms both up
    return report(f"the server takes {ratio:.3f} x Synthesizer's time", ratio <= MAX_SLOWDOWN)


def stays_flat(served: Speak, pid: int, requests: int) -> bool:
    """The first quarter meets each text and format. The last is compared with the second."""
    megabytes = []
    for index in range(requests):
        served(REPLIES[index % len(REPLIES)], FORMATS[index % len(FORMATS)])
        resident_pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        megabytes.append(resident_pages * mmap.PAGESIZE / 1e6)
    quarter = requests // 4
    early, late = max(megabytes[quarter : 2 * quarter]), max(megabytes[-quarter:])
    line = f"{requests} requests take its memory from {early:.0f} MB to {late:.0f} MB"
    return report(line, late <= MAX_GROWTH * early)


def short_goes_first(served: Speak, calls: int) -> bool:
    """Calls come at uneven gaps, so that they meet the story at any point of a piece."""

    def call(index: int) -> float:
        time.sleep(0.2 + 0.61 * index % 1)
        started = time.perf_counter()
        served("Help!", "mp3")
        return time.perf_counter() - started

    alone = statistics.median(map(call, range(5)))
    story = " ".join(stock_texts()["en"].fitting * 20)[:1000]
    beside: list[float] = []
    with ThreadPoolExecutor(1) as pool:
        while len(beside) < calls:
            reading = pool.submit(served, story, "mp3")
            while (seconds := call(len(beside))) and not reading.done():
                beside.append(seconds)
            if not beside:
                sys.exit("The story ends too soon for this. Choose a slower model.")
    median = statistics.median(beside)
    line = (
        f"a short reply takes {alone:.2f} s alone, and beside a story {median / alone:.2f} x that"
        f" ({min(beside):.2f} to {max(beside):.2f} s in {len(beside)} calls)"
    )
    return report(line, median <= MAX_WAIT * alone)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.split("\n\n")[0])
    parser.add_argument("--model", default="kokoro")
    parser.add_argument("--voice")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--pairs", type=int, default=8, help="0 skips the timing")
    parser.add_argument("--requests", type=int, default=200, help="0 skips the memory")
    parser.add_argument("--calls", type=int, default=8, help="0 skips the short replies")
    options = parser.parse_args()
    met = []
    with serving(options.model, options.voice, options.threads) as (served, pid):
        if options.requests:
            met.append(stays_flat(served, pid, options.requests))
        if options.calls:
            met.append(short_goes_first(served, options.calls))
        if options.pairs:
            speaker = Synthesizer(options.model, threads=options.threads)
            stream = partial(speaker.stream, voice=options.voice)
            met.append(adds_little(served, lambda text, _: list(stream(text)), options.pairs))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
