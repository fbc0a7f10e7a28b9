"""From a recording to a voice that plays, on the miniature Kokoro."""

import json
import shutil

import numpy as np
import pytest

from tests.enrolling import fail_on_call, press_ctrl_c
from tests.support import distance
from tests.tiny_speakers import OFFLINE, RECORDED
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.enrollment import fit
from voiceclone_cli.speaker.embedding import speech_of
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.tts.voice_files import read_voice

UNHEARD = "We took the early train to the coast."


@pytest.fixture
def run(cli, tmp_path, tiny_kokoro):
    """Run a command that must succeed. `ref.wav` is of a man who is not among `presets`."""
    (tmp_path / "offline.toml").write_text(OFFLINE)
    (tmp_path / "presets").mkdir()
    shutil.copy(tiny_kokoro / "voices/af_heart.bin", tmp_path / "presets")

    def run(*arguments):
        done = cli(*arguments, "--model", tiny_kokoro, "--config", "offline.toml")
        assert done.code == 0, done.err
        return done

    run("say", RECORDED, "--voice", "am_adam", "-o", "ref.wav")
    return run


def enrolled(run, *more):
    return json.loads(run("enroll", "ref.wav", "--presets", "presets", "--json", *more).out)


def test_a_recording_becomes_one_file_that_speaks_new_text_in_its_voice(run, tmp_path):
    result = enrolled(run, "-o", "me.bin", "--transcript", RECORDED, "--steps", 6)
    assert result["words_from"]["transcript"] >= result["speech_seconds"] > 4
    assert [path.name for path in tmp_path.glob("me.bin*")] == ["me.bin"]
    adapter = [x for name, x in read_voice(tmp_path / "me.bin").items() if name != "style"]
    assert len(adapter) == 2
    assert all(np.abs(offsets).max() > 0.01 for offsets in adapter)

    def spoken(voice, *more):
        run("say", UNHEARD, "--voice", voice, "-o", "said.wav", *more)
        return read_audio(tmp_path / "said.wav")

    def likeness(sound):
        encoder = SpectralEncoder()
        return encoder.similarity(*(encoder.embed(speech_of(each)) for each in (sound, person)))

    enrolled(run, "-o", "start.bin", "--transcript", RECORDED, "--steps", 0)
    person, start, fitted = map(spoken, ["am_adam", "start.bin", "me.bin"])
    assert median_pitch(fitted) == pytest.approx(median_pitch(person), rel=0.03)
    assert 1 - likeness(fitted) < (1 - likeness(start)) / 2
    assert distance(spoken("me.bin", "--no-adapter").samples, fitted.samples) > 0.01


@pytest.mark.slow
def test_other_words_do_not_align_and_so_fit_no_adapter(run):
    wrong = "Nobody in my village would believe a single thing which he wrote there."
    result = enrolled(run, "--transcript", wrong, "--steps", 1)
    assert (result["words_from"], result["adapter"]) == ({}, None)
    assert "could not be found" in result["warnings"][0]


@pytest.mark.slow
@pytest.mark.parametrize(("learning_rate", "passes"), [(0.15, True), (0, False)])
def test_models_test_passes_a_fit_only_if_it_gains(
    cli, tmp_path, tiny_kokoro, learning_rate, passes
):
    (tmp_path / "own.toml").write_text(f"{OFFLINE}[recipes.kokoro]\n{learning_rate = }")
    run = cli("models", "test", tiny_kokoro, "--config", "own.toml", "--json")
    checks = json.loads(run.out)["checks"]
    assert checks["fit"]["figures"]["steps"] == 12  # so it ran, and did not break down
    verdicts = {name: check["passed"] for name, check in checks.items()}
    assert verdicts == {"parity": True, "gradient": True, "speech": True, "fit": passes}
    assert run.code == (0 if passes else 1)


def test_a_run_that_is_resumed_without_an_adapter_writes_none(run, monkeypatch):
    options = "--transcript", RECORDED, "--steps", 4
    with monkeypatch.context() as patch, pytest.raises(AssertionError, match="step 2 of 4"):
        fail_on_call(patch, fit, "_stepped", 3, press_ctrl_c)
        enrolled(run, *options)
    assert enrolled(run, *options, "--resume", "--no-adapt")["adapter"] is None


def test_without_the_extra_it_says_that_the_words_are_not_used(run, monkeypatch):
    monkeypatch.setattr("voiceclone_cli.tts.kokoro.text.find_spec", lambda name: None)
    [warning] = enrolled(run, "--transcript", RECORDED, "--steps", 0)["warnings"]
    assert 'pip install ".[kokoro]"' in warning
