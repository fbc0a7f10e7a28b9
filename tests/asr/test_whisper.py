"""What is made of Whisper's failures. The network is a stand-in."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx_asr
import pytest

from voiceclone_cli.asr.whisper import Whisper
from voiceclone_cli.base.errors import VoicecloneError


def transcribe(monkeypatch, load, seconds=4):
    monkeypatch.setattr(onnx_asr, "load_model", load)
    return next(Whisper(Path("whisper"), 1).transcribe([np.zeros(seconds * 16_000)], "en"))


@pytest.mark.parametrize(
    ("heard", "seconds", "text"),
    [
        ("We left at dawn." + " Thank you." * 90, 4, "We left at dawn. Thank you."),
        ("It was the" + " end of the" * 30, 14, "It was the end of the"),
        ("No, no, no, no! It was 1000.", 4, "No, no, no, no! It was 1000."),
        (" ".join(map(str, range(101, 200, 2))), 2, ""),
    ],
)
def test_loops_are_undone_and_more_than_could_be_said_is_dropped(monkeypatch, heard, seconds, text):
    model = SimpleNamespace(recognize=lambda *_, **__: heard)
    assert transcribe(monkeypatch, lambda *_, **__: model, seconds) == text


@pytest.mark.parametrize("while_loading", [True, False])
@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (MemoryError(), "Memory ran out"),
        (RuntimeError("Exception during initialization: std::bad_alloc"), "Memory ran out"),
        (RuntimeError("Failed to allocate memory for requested buffer"), "Memory ran out"),
        (RuntimeError("Protobuf parsing failed"), "Protobuf parsing failed.*models check"),
    ],
)
def test_a_failure_names_its_true_cause(monkeypatch, while_loading, error, cause):
    def fail(*_, **__):
        raise error

    load = fail if while_loading else lambda *_, **__: SimpleNamespace(recognize=fail)
    with pytest.raises(VoicecloneError, match=cause):
        transcribe(monkeypatch, load)
