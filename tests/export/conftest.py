from dataclasses import replace
from pathlib import Path

import onnx
import pytest
from onnx import helper, numpy_helper

from tests.export.voices import BIAS, FIRST, SECOND, VOICE
from voiceclone_cli.tts.voice_files import write_voice


@pytest.fixture
def export(cli, tmp_path):
    """Exports a voice, by default for a model that has only Kokoro's inputs and two biases."""
    (tmp_path / "model" / "onnx").mkdir(parents=True)
    inputs = [onnx.ValueInfoProto(name=name) for name in ("input_ids", "style", "speed")]
    biases = [numpy_helper.from_array(BIAS, name) for name in (FIRST, SECOND)]
    model = helper.make_model(helper.make_graph([], "kokoro", inputs, [], biases))
    onnx.save(model, tmp_path / "model" / "onnx" / "model.onnx")
    (tmp_path / "model" / "tokenizer.json").write_text('{"model": {"vocab": {"$": 0, " ": 16}}}')

    def run(target, *more, voice=VOICE, name="me", lang="en", model="model"):
        write_voice(path := Path(f"{name}.bin"), replace(voice, metadata={"lang": lang}))
        flags = ("--model", model) if model else ()
        return cli("export", path, "--for", target, "-o", "out", *flags, *more)

    return run
