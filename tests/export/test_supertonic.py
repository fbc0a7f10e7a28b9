"""The printed recipes are run as they stand, in the real programs, on a miniature model."""

import functools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import supertonic

from voiceclone_cli import Synthesizer
from voiceclone_cli.tts.voice_files import read_voice, write_voice


@pytest.fixture
def export(cli, tiny_model):
    def run(target, preset="F2", name="me", lang="en"):
        voice = read_voice(tiny_model / "voice_styles" / f"{preset}.json")
        write_voice(Path(f"{name}.json"), replace(voice, metadata={"lang": lang}))
        command = ("export", f"{name}.json", "--for", target, "-o", "out", "--model", tiny_model)
        return json.loads(cli(*command, "--json").out)

    return run


def spectrum(samples):
    """Decibels in half-octave bands, which tell the miniature's presets apart."""
    power = np.abs(np.fft.rfft(samples)) ** 2
    hertz = np.fft.rfftfreq(len(samples), 1 / 44_100)
    levels = 10 * np.log10(np.histogram(hertz, np.geomspace(125, 8000, 13), weights=power)[0])
    return levels - levels.mean()


def nearest_preset(samples, model):
    speaker = Synthesizer(model, threads=1)

    def distance(preset):
        [ours] = speaker.stream("Hello there.", preset)
        return np.std(spectrum(ours) - spectrum(samples))

    return min(["F1", "F2", "M1", "M2"], key=distance)


@pytest.mark.parametrize(("preset", "lang"), [("F2", "en"), ("M1", "en-GB")])
def test_sherpa_onnx_speaks_in_the_voice(export, tiny_model, preset, lang):
    result = export("sherpa-onnx", preset, lang=lang)
    exec(result["usage"], made := {})
    assert nearest_preset(made["audio"].samples, tiny_model) == preset
    [ours] = Synthesizer(tiny_model, threads=1).stream("Hello there.", preset)
    assert len(made["audio"].samples) == pytest.approx(len(ours), rel=0.01)
    assert "Open RAIL-M" in result["licence"]


@pytest.mark.parametrize("lang", ["en", "en-GB"])
def test_the_sdk_speaks_in_the_voice(export, tiny_model, monkeypatch, lang):
    offline = functools.partial(supertonic.TTS, model_dir=tiny_model, auto_download=False)
    monkeypatch.setattr(supertonic, "TTS", offline)
    result = export("supertonic", lang=lang)
    exec(result["usage"], made := {})
    assert nearest_preset(made["wav"][0], tiny_model) == "F2"
    assert result["licence"] is None


@pytest.mark.parametrize(
    ("name", "theirs"),
    [
        ("Zoë (take 2)", "Zoe_take_2"),
        ("m1", "m1_custom"),
        ("声", "voice_1e2397"),
        ("a" * 70, "a" * 64),
    ],
)
def test_the_name_is_one_that_the_makers_server_takes(export, name, theirs):
    assert export("supertonic", name=name)["voice"] == theirs
