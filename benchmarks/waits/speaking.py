"""`say` and `Synthesizer`, beside kokoro-onnx."""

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

_RATE, _AUDIBLE = 24_000, 0.01 * 2**15


def texts() -> list[tuple[str, Size]]:
    return [(text, (len(text), "characters")) for text in (SENTENCE, prose(0.75))]


def streamed(text: str) -> Run:
    """By a `Synthesizer` that has spoken before."""
    setup = f"""from voiceclone_cli import Synthesizer
speaker = Synthesizer("kokoro")
list(speaker.stream("This is only to warm the model up, and is not timed.", "{VOICE}"))"""
    return in_python(setup, f"speaker.stream({text!r}, '{VOICE}')")


def rows(models: Path) -> Iterator[Row]:
    say = "say", "--voice", VOICE
    run_voiceclone(*say, SENTENCE)  # fills the caches
    for text, size in texts():
        ours = partial(_piped, "-m", "voiceclone_cli", *say, text, "-o", "-")
        theirs = partial(_piped, "-c", spoken_by_kokoro_onnx(text, "sys.stdout.fileno()"))
        yield race(
            "`say` to a pipe", size, "command", ours, "kokoro-onnx's first sound", theirs, 1.5
        )
        theirs = partial(run_python, "-c", spoken_by_kokoro_onnx(text))
        ours = partial(run_voiceclone, *say, text)
        yield race("`say` to a file", size, "command", ours, "kokoro-onnx", theirs)
        warm = f"{kokoro_onnx()}\nkokoro.create('Not timed.', 'af_heart')"
        theirs = partial(in_python, warm, f"[kokoro.create({text!r}, 'af_heart')]")
        yield race("Speaking", size, "Python", partial(streamed, text), "kokoro-onnx", theirs)

    lines = [paragraph for paragraph in paragraphs() if len(paragraph) < 70]
    for count in (2, 20):
        cue = "{}\n00:{:02}:{:02},000 --> 00:{:02}:{:02},000\n{}\n\n".format
        cues = (
            cue(i + 1, *divmod(4 * i, 60), *divmod(4 * i + 3, 60), lines[i]) for i in range(count)
        )
        Path("cues.srt").write_text("".join(cues), "utf-8")
        ours = partial(run_voiceclone, *say, "--file", "cues.srt")
        yield race("Dubbing", (count, "cues"), "command", ours, "real time", 4 * count - 1)

    most_megabytes = np.inf
    for minutes in (10, 100):
        Path("text.txt").write_text(prose(minutes), "utf-8")
        ours = partial(run_voiceclone, "say", "--file", "text.txt", "--model", miniature())
        work, size = "`say`, with a miniature model", (minutes, "min")
        yield (
            row := race(work, size, "command", ours, "real time", 60 * minutes, 0, most_megabytes)
        )
        most_megabytes = 1.3 * (row.ours.peak_megabytes or 0)


def _piped(*arguments: object) -> Run:
    """Of a program that writes a 16-bit WAV to its output. Silence at the start is a wait too."""
    child = Child(*arguments)
    start = child.stdout.read(_RATE * 2)  # a second
    arrived = time.perf_counter() - child.started
    samples = np.frombuffer(start[start.index(b"data") + 8 :], "<i2")
    return child.finish()._replace(
        first=arrived + float(np.argmax(abs(samples) > _AUDIBLE)) / _RATE
    )
