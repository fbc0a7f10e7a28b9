"""`enroll` from the command line, into a miniature Supertonic that the tests build."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile

from tests.enrolling import Page, names_in, write_clip
from tests.models import opened
from voiceclone_cli.enrollment import fit
from voiceclone_cli.enrollment.losses.pitch import PitchLoss
from voiceclone_cli.tts.supertonic.voice_file import read_voice


def test_it_writes_a_voice_and_a_marked_preview_and_says_what_changed(enroll, tmp_path):
    run = enroll()
    assert run.code == 0, run.err
    assert names_in(tmp_path) == {"ref.json", "ref.preview.wav"}
    assert "owner has agreed" in run.err
    assert "Open RAIL-M" in run.err
    assert all(word in run.out for word in ("Before", "After", "Hz", "speaker encoder would help"))
    assert "\x1b" not in run.out + run.err
    assert "ynthetic" in soundfile.SoundFile(tmp_path / "ref.preview.wav").comment

    voice = read_voice(tmp_path / "ref.json")
    metadata = voice.metadata
    assert (metadata["model"], metadata["speaker_encoder"]) == ("supertonic-3", "spectral")
    for style in voice.values():
        np.testing.assert_allclose(np.linalg.norm(style, axis=-1), 1, atol=1e-6)


@pytest.mark.slow
def test_the_config_sets_the_steps_and_a_flag_beats_it(enroll):
    result = json.loads(enroll("--json").out)
    assert result["steps"] == 6
    assert result["after"]["spectral_match"] > result["before"]["spectral_match"]
    assert result["after"]["similarity"] is None
    assert json.loads(enroll("--json", "--steps", 3, "--force").out)["steps"] == 3


@pytest.mark.slow
def test_a_model_flag_beats_the_config_and_say_finds_that_model_again(enroll, cli, tmp_path):
    from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic

    build_tiny_supertonic(tmp_path / "older", version=2)
    assert (
        json.loads(enroll("--model", "older", "--steps", 1, "--json").out)["model"]
        == "supertonic-2"
    )
    assert "by supertonic-2 as ref.json" in cli("say", "Hello.", "--voice", "ref.json").out

    run = cli(
        "say", "Hello.", "--voice", "ref.json", "--model", "supertonic-3", "--config", "quick.toml"
    )
    assert run.code == 2
    assert "ref.json was made for supertonic-2" in run.err


def test_a_whisper_is_enrolled_without_pitch_or_pace(enroll, tmp_path, rng):
    soundfile.write(tmp_path / "hiss.wav", 0.05 * rng.standard_normal(64_000), 16_000)
    run = enroll("--steps", 2, "--json", ref="hiss.wav")
    assert "No voiced speech" in run.err
    assert json.loads(run.out)["reference"]["pitch"] is None


def test_the_pitch_term_steers_supertonic(enroll, tmp_path, monkeypatch):
    pulled, embed = [], PitchLoss.embed_with_pullback

    def watched(*arguments):
        value, pullback = embed(*arguments)
        return value, lambda grad: pulled.append(pullback(grad)) or pulled[-1]

    monkeypatch.setattr(PitchLoss, "embed_with_pullback", watched)
    assert enroll("--steps", 1).code == 0
    assert any(gradient.any() for gradient in pulled)


@pytest.mark.slow
def test_a_run_whose_score_stalls_ends_early_with_its_best_voice(enroll, tmp_path, monkeypatch):
    monkeypatch.setattr(fit, "_PATIENCE_STEPS", 4)
    config = tmp_path / "quick.toml"
    config.write_text(config.read_text().replace("2e-4", "0"))
    result = json.loads(enroll("--steps", 100, "--keep-pace", "--json").out)
    assert result["steps"] < 20
    assert result["best_step"] == result["steps"] - 4


@pytest.mark.slow
def test_presets_are_scored_once_for_each_model(enroll, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path / "cache"))
    enroll = partial(enroll, "--no-verify")
    model, renders = type(opened(tiny_model)), []
    render = model.synthesize
    monkeypatch.setattr(model, "synthesize", lambda *given: renders.append(1) or render(*given))
    enroll("--steps", 0)
    first = len(renders)
    enroll("--steps", 0, "--force")
    assert len(renders) - first == first - 4

    copy = shutil.copytree(tiny_model, tmp_path / "copy")
    scores = partial((tmp_path / "cache").glob, "presets/*")
    assert enroll("--steps", 0, "--force", "--model", copy).code == 0
    assert len(list(scores())) == 4
    vocoder = onnx.load(copy / "onnx/vocoder.onnx")
    vocoder.doc_string = "another release"
    onnx.save(vocoder, copy / "onnx/vocoder.onnx")
    assert enroll("--steps", 0, "--force", "--model", copy).code == 0
    assert len(list(scores())) == 8


def test_a_run_that_only_makes_things_worse_keeps_its_start(enroll, tmp_path):
    config = tmp_path / "quick.toml"
    config.write_text(config.read_text().replace("2e-4", "0.05"))
    assert json.loads(enroll("--steps", 2, "--json").out)["best_step"] == 0
    assert enroll("--steps", 0, "-o", "start.json").code == 0
    assert read_voice(tmp_path / "ref.json").digest == read_voice(tmp_path / "start.json").digest


@pytest.mark.slow
def test_the_report_shows_the_run_that_it_came_from(enroll, tmp_path):
    write_clip(tmp_path / "loud & clear.wav", gain=20)
    run = enroll("--report", "pages/r.html", "--seed", 417, "--json", ref="loud & clear.wav")
    result, page = json.loads(run.out), Page((tmp_path / "pages/r.html").read_bytes())
    assert Path(result["report"]) == Path("pages/r.html")
    assert "clipp" in result["warnings"][0]
    scores = [f"{result[when]['spectral_match']:.2f}" for when in ("before", "after")]
    assert {*result["warnings"], *scores, "loud & clear.wav", "417", "0.0002"} <= set(page.texts)

    recording, start, enrolled = (audio.read() for audio in page.sounds())
    assert len(recording) == 4 * 16_000
    np.testing.assert_array_equal(enrolled, soundfile.read(tmp_path / result["preview"])[0])
    assert not np.array_equal(start, enrolled)
