"""The commands that have no peer. The baseline is Python's own start, with NumPy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measuring import CAMPPLUS, KOKORO_PRESETS, run_python, run_voiceclone

from waits.inputs import SPEECH, VOICE, recording
from waits.table import Row, Size, race


def rows(models: Path) -> Iterator[Row]:
    def row(work: str, size: Size, *arguments: object) -> Row:
        ours, start = partial(run_voiceclone, *arguments), partial(run_python, "-c", "import numpy")
        return race(f"`{work}`", size, "command", ours, "importing NumPy", start)

    yield row("--help", (0, ""), "--help")
    yield row("models list", (0, ""), "models", "list")
    yield row("voices", (54, "voices"), "voices", KOKORO_PRESETS)
    yield row(
        "export", (0, "for kokoro-onnx"), "export", VOICE, "--for", "kokoro-onnx", "-o", "app"
    )
    for seconds in (6, 60):
        files = recording(seconds), SPEECH[0]
        yield row("compare", (seconds, "s"), "compare", *files, "--speaker-encoder", CAMPPLUS)
    yield row("gap-matrix", (0, ""), "gap-matrix")
    yield row("gradcheck", (0, "one component"), "gradcheck", "--component", "convnext")
    yield row("gradcheck", (0, "all"), "gradcheck")
