"""`say` and `Synthesizer`, beside kokoro-onnx."""

import math
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from measuring import Child, Run, run_python, run_voiceclone

from waits.inputs import (
    SENTENCE,
    VOICE,
    kokoro_onnx,
    miniature,
    paragraphs,
    prose,
    spoken_by_kokoro_onnx,
)
from waits.table import Row, Size, in_python, race

_RATE = 24_000
_AUDIBLE = 0.01 * 2**15  # -40 dBFS, in 16-bit samples
_SAY = "say", "--voice", VOICE


def texts() -> list[tuple[str, Size]]:
    """A sentence, and about ten times as much."""
    return [(text, Size(len(text), "characters")) for text in (SENTENCE, prose(0.75))]


def streamed(text: str) -> Run:
    """By a `Synthesizer` that has spoken before."""
    setup = f"""from voiceclone_cli import Synthesizer
speaker = Synthesizer("kokoro")
list(speaker.stream("This is only to warm the model up, and is not timed.", "{VOICE}"))"""
    return in_python(setup, f"speaker.stream({text!r}, '{VOICE}')")


def streamed_to_the_end(text: str) -> Run:
    """With no first result, so that a race against it is over the whole time."""
    return streamed(text)._replace(first=None)


def rows(models: Path) -> Iterator[Row]:
    run_voiceclone(*_SAY, SENTENCE)  # fills the caches
    for text, size in texts():
        yield from _beside_kokoro_onnx(text, size)
    yield from _dubbing()
    yield from _long_texts()


def _beside_kokoro_onnx(text: str, size: Size) -> Iterator[Row]:
    """The peer makes the whole text at once, so only a sentence is raced to its first sound."""
    ours = partial(_piped, "-m", "voiceclone_cli", *_SAY, text, "-o", "-")
    if text == SENTENCE:
        theirs = partial(_piped, "-c", spoken_by_kokoro_onnx(text, "sys.stdout.fileno()"))
        against = "kokoro-onnx's first sound"
        yield race("`say` to a pipe", size, "command", ours, against, theirs, least_speed=1.5)
    else:
        theirs = partial(run_python, "-c", spoken_by_kokoro_onnx(text))
        yield race("`say` to a pipe", size, "command", ours, "kokoro-onnx", theirs)

    ours = partial(run_voiceclone, *_SAY, text)
    theirs = partial(run_python, "-c", spoken_by_kokoro_onnx(text))
    yield race("`say` to a file", size, "command", ours, "kokoro-onnx", theirs)

    warm = f"{kokoro_onnx()}\nkokoro.create('Not timed.', 'af_heart')"
    theirs = partial(in_python, warm, f"[kokoro.create({text!r}, 'af_heart')]")
    yield race("Speaking", size, "Python", partial(streamed, text), "kokoro-onnx", theirs)


def _dubbing() -> Iterator[Row]:
    """A cue begins every 4 s, and lasts 3 s."""
    lines = [paragraph for paragraph in paragraphs() if len(paragraph) < 70]
    ours = partial(run_voiceclone, *_SAY, "--file", "cues.srt")

    def stamp(seconds: int) -> str:
        return f"00:{seconds // 60:02}:{seconds % 60:02},000"

    for count in (2, 20):
        cues = (
            f"{i + 1}\n{stamp(4 * i)} --> {stamp(4 * i + 3)}\n{lines[i]}\n\n" for i in range(count)
        )
        Path("cues.srt").write_text("".join(cues), "utf-8")
        yield race("Dubbing", Size(count, "cues"), "command", ours, "real time", 4 * count - 1)


def _long_texts() -> Iterator[Row]:
    """Ten times the text may take 1.3 times the memory."""
    ours = partial(run_voiceclone, "say", "--file", "text.txt", "--model", miniature())
    limit = math.inf
    for minutes in (10, 100):
        Path("text.txt").write_text(prose(minutes), "utf-8")
        work, size = "`say`, with a miniature model", Size(minutes, "min")
        row = race(work, size, "command", ours, "real time", 60 * minutes, most_megabytes=limit)
        yield row
        limit = 1.3 * row.megabytes


def _piped(*arguments: object) -> Run:
    """Run a program that writes a 16-bit WAV to its output. Silence at the start is a wait too."""
    child = Child(*arguments)
    start = child.stdout.read(_RATE * 2)  # a second
    arrived = time.perf_counter() - child.started
    samples = np.frombuffer(start[start.index(b"data") + 8 :], "<i2")
    silence = int(np.flatnonzero(abs(samples) > _AUDIBLE)[0]) / _RATE
    return child.finish()._replace(first=arrived + silence)
