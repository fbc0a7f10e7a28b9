"""An exported model speaks short replies in a carrier, just as voiceclone does."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.models import opened
from voiceclone_cli.tts.kokoro.carrier import MOST_PHONEMES
from voiceclone_cli.tts.kokoro.style import model_inputs
from voiceclone_cli.tts.kokoro.text import Tokenizer
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.voice_files import read_voice

OFFSET = {"decoder.decoder.decode.3.norm1.fc.bias": np.linspace(0, 1, 32, dtype=np.float32)}


@pytest.fixture
def voice(tiny_kokoro):
    """Its rows are all alike, since a runtime picks the row by the length without the carrier."""
    preset = read_voice(tiny_kokoro / "voices" / "af_heart.bin")
    return preset | {"style": np.tile(preset["style"][0], (510, 1))} | OFFSET


@pytest.fixture
def speak(export, voice, tiny_kokoro):
    assert "cuts them out" in export("kokoro-onnx", voice=voice, model=tiny_kokoro).out
    onnx.checker.check_model("out/model.onnx")
    session = onnxruntime.InferenceSession(Path("out/model.onnx").read_bytes())
    ids = Tokenizer(tiny_kokoro / "tokenizer.json").ids
    return lambda phonemes, speed=1: session.run(None, model_inputs(ids(phonemes), voice, speed))[0]


@pytest.mark.parametrize("speed", [1, 1.7])
def test_the_waveform_is_ours(speak, voice, tiny_kokoro, speed):
    ours, longest = opened(tiny_kokoro), ("nˈO " * 9)[: MOST_PHONEMES - 1] + "."
    for phonemes in ("jˈɛs.", "nˈO", "“wˈʌt?”", "A", longest, f"s{longest}", longest * 3):
        expected = ours.synthesize(Chunk("", phonemes), voice, speed).samples
        np.testing.assert_allclose(speak(phonemes, speed), expected[None], atol=1e-5, strict=True)


@pytest.mark.parametrize("more", [[], ["--no-adapter"]])
def test_say_refuses_an_exported_model_and_says_why(export, cli, voice, tiny_kokoro, more):
    export("kokoro-js", voice=voice, model=tiny_kokoro)
    run = cli("say", "Hello.", "--voice", "me.bin", "--model", "out", *more)
    assert (run.code, "is itself an export" in run.err, "--model" in run.err) == (2, True, True)


def test_marks_alone_get_no_carrier(speak):
    assert np.abs(speak("…")).max() < 0.01
