"""The commands that have no peer. The baseline is Python's own start, with NumPy."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from measuring import CAMPPLUS, KOKORO_PRESETS, run_python, run_voiceclone

from waits.inputs import OTHER_SPEAKER, VOICE, recording
from waits.table import Row, Size, race


def rows(models: Path) -> Iterator[Row]:
    def row(work: str, size: Size, *arguments: object) -> Row:
        ours, start = partial(run_voiceclone, *arguments), partial(run_python, "-c", "import numpy")
        return race(f"`{work}`", size, "command", ours, "importing NumPy", start)

    yield row("--help", Size(), "--help")
    yield row("models list", Size(), "models", "list")
    yield row("voices", Size(54, "voices"), "voices", KOKORO_PRESETS)
    yield row(
        "export", Size(unit="for kokoro-onnx"), "export", VOICE, "--for", "kokoro-onnx", "-o", "app"
    )
    for seconds in (6, 60):
        files = recording(seconds), OTHER_SPEAKER
        yield row("compare", Size(seconds, "s"), "compare", *files, "--speaker-encoder", CAMPPLUS)
    yield row("gap-matrix", Size(), "gap-matrix")
    yield row("gradcheck", Size(unit="one component"), "gradcheck", "--component", "convnext")
    yield row("gradcheck", Size(unit="all"), "gradcheck")
