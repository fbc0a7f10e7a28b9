"""`enroll` from the command line, into a miniature Supertonic that the tests build."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile

from tests.enrolling import QUICK, Page, fail_on_call, press_ctrl_c, write_clip
from tests.models import opened
from tests.support import SAMPLES, full_disk
from voiceclone_cli.enrollment.fit import Fit
from voiceclone_cli.enrollment.objective import Objective
from voiceclone_cli.enrollment.pitch_loss import PitchLoss
from voiceclone_cli.graph.rule import RULES
from voiceclone_cli.ops import activations
from voiceclone_cli.tts.kokoro import voice_file as kokoro
from voiceclone_cli.tts.supertonic.voice_file import read_voice
from voiceclone_cli.weights import hub


@pytest.fixture
def enroll(cli, tmp_path, tiny_model):
    shutil.copy(SAMPLES / "ref.wav", tmp_path)
    (tmp_path / "quick.toml").write_text(QUICK.format(model=tiny_model))
    return lambda *more, ref="ref.wav": cli("enroll", ref, "--config", "quick.toml", *more)


def names_in(folder):
    return {path.name for path in folder.iterdir()} - {"quick.toml", "ref.wav"}


def test_it_writes_a_voice_and_a_marked_preview_and_says_what_changed(enroll, tmp_path):
    run = enroll()
    assert run.code == 0, run.err
    assert names_in(tmp_path) == {"ref.json", "ref.preview.wav"}
    assert "owner has agreed" in run.err
    assert "Open RAIL-M" in run.err
    assert all(word in run.out for word in ("Before", "After", "Hz", "weaker"))
    assert "\x1b" not in run.out + run.err
    assert "ynthetic" in soundfile.SoundFile(tmp_path / "ref.preview.wav").comment

    voice, metadata = read_voice(tmp_path / "ref.json")
    assert (metadata["model"], metadata["speaker_encoder"]) == ("supertonic-3", "spectral")
    for style in voice.values():
        np.testing.assert_allclose(np.linalg.norm(style, axis=-1), 1, atol=1e-6)


def test_the_config_sets_the_steps_and_a_flag_beats_it(enroll):
    result = json.loads(enroll("--json").out)
    assert result["steps"] == 6
    assert result["after"]["similarity"] > result["before"]["similarity"]
    assert json.loads(enroll("--json", "--steps", 3, "--force").out)["steps"] == 3


def test_a_model_flag_beats_the_config_and_say_finds_that_model_again(enroll, cli, tmp_path):
    from voiceclone_cli.checks.tiny_supertonic import build_tiny_supertonic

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


def test_ctrl_c_keeps_a_voice_and_resume_ends_as_an_unbroken_run(enroll, tmp_path, monkeypatch):
    # A correction of pace would change the noise, and with it which step scores best.
    enroll = partial(enroll, "--keep-pace")
    enroll("-o", "unbroken.json")
    with monkeypatch.context() as patch:
        fail_on_call(patch, Fit, "step", 4, press_ctrl_c)
        run = enroll()
    assert run.code == 130
    assert "step 3 of 6" in run.err
    kept = read_voice(tmp_path / "ref.json")[1]
    assert (kept["steps"], kept["finished"]) == (3, False)

    assert "--resume" in enroll().err
    assert "differs in its settings" in enroll("--resume", "--seed", 1).err
    samples, rate = soundfile.read(tmp_path / "ref.wav")
    soundfile.write(tmp_path / "other.wav", samples[rate:], rate)
    assert "its recordings" in enroll("--resume", "-o", "ref.json", ref="other.wav").err

    assert enroll("--resume").code == 0
    assert (tmp_path / "ref.json").read_bytes() == (tmp_path / "unbroken.json").read_bytes()
    assert not (tmp_path / "ref.json.checkpoint").exists()


def test_the_first_step_sets_the_guards_once_even_if_it_is_resumed(enroll, tmp_path, monkeypatch):
    enroll = partial(enroll, "--steps", 2)
    enroll("-o", "unbroken.json")
    with monkeypatch.context() as patch:
        fail_on_call(patch, Fit, "step", 1, press_ctrl_c)
        assert "step 0 of 2" in enroll().err

    guards, loss = [], Objective.__call__
    monkeypatch.setattr(
        Objective, "__call__", lambda o, *args: guards.append(o.roughness_guard) or loss(o, *args)
    )
    assert enroll("--resume").code == 0
    assert guards[0] is guards[1] is not None
    assert (tmp_path / "ref.json").read_bytes() == (tmp_path / "unbroken.json").read_bytes()


def test_resuming_is_exact_with_an_encoder_room_noise_and_threads(
    enroll, campplus, tmp_path, monkeypatch
):
    config = tmp_path / "quick.toml"
    config.write_text(config.read_text() + "room_noise = 1\n")
    enroll = partial(enroll, "--speaker-encoder", campplus, "--threads", 2, "--steps", 2)
    assert json.loads(enroll("-o", "unbroken.json", "--json").out)["best_step"] == 2
    with monkeypatch.context() as patch:
        fail_on_call(patch, Fit, "step", 2, press_ctrl_c)
        assert enroll().code == 130
    assert enroll("--resume").code == 0
    assert (tmp_path / "ref.json").read_bytes() == (tmp_path / "unbroken.json").read_bytes()


def test_a_checkpoint_from_a_later_version_says_so(enroll, tmp_path):
    with (tmp_path / "ref.json.checkpoint").open("wb") as file:
        np.savez(file, header=np.frombuffer(b'{"format": 2}', np.uint8))
    assert "Upgrade voiceclone" in enroll("--resume").err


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


def test_a_damaged_checkpoint_gets_the_remedy(enroll, tmp_path):
    (tmp_path / "ref.json.checkpoint").write_bytes(b"PK\x03\x04 and no more")
    run = enroll("--resume")
    assert run.code == 2
    assert "not a whole checkpoint" in run.err
    assert enroll("--force", "--steps", 0).code == 0


def test_a_non_finite_loss_stops_the_run_and_keeps_the_last_good_voice(
    enroll, tmp_path, monkeypatch
):
    fail_on_call(monkeypatch, Objective, "__call__", 4, lambda result: (np.nan, *result[1:]))
    run = enroll("--keep-pace")
    assert run.code == 1
    assert "non-finite" in run.err
    metadata = read_voice(tmp_path / "ref.json")[1]
    assert (metadata["steps"], metadata["finished"]) == (3, False)


def test_a_run_whose_score_stalls_ends_early_with_its_best_voice(enroll, tmp_path):
    config = tmp_path / "quick.toml"
    config.write_text(config.read_text().replace("2e-4", "0") + "patience = 2\n")
    result = json.loads(enroll("--steps", 100, "--keep-pace", "--json").out)
    assert result["steps"] < 20
    assert result["best_step"] == result["steps"] - 4


def test_the_comparison_with_onnxruntime_catches_a_wrong_op(enroll, tmp_path, monkeypatch):
    from dataclasses import replace

    def over_the_wrong_axis(x, *, axis=-1):
        return activations.softmax(x, axis - 1)

    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(RULES, "Softmax", replace(RULES["Softmax"], function=over_the_wrong_axis))
    for run in (enroll(), enroll()):
        assert run.code == 1
        assert "text_encoder gives other results" in run.err
        assert not names_in(tmp_path)
    assert enroll("--no-verify", "--steps", 1).code == 0


def test_an_existing_voice_is_replaced_only_with_force(enroll, tmp_path):
    (tmp_path / "ref.json").write_text("precious")
    for flags in ((), ("--resume",)):
        run = enroll(*flags)
        assert (run.code, (tmp_path / "ref.json").read_text()) == (2, "precious")
        assert "--force" in run.err


def test_only_the_voices_own_preview_is_replaced_without_force(enroll, tmp_path):
    write_clip(preview := tmp_path / "ref.preview.wav")
    theirs = preview.read_bytes()
    assert "enroll did not write it" in enroll("--resume").err
    assert preview.read_bytes() == theirs
    assert enroll("--steps", 0, "--force").code == 0

    (tmp_path / "ref.json").unlink()
    kokoro.write_voice(tmp_path / "ref.bin", kokoro.mean_voice(), {})
    assert "is the preview of ref.bin" in enroll().err
    (tmp_path / "ref.bin").unlink()
    assert enroll("--steps", 0).code == 0


def test_a_full_disk_loses_neither_the_earlier_voice_nor_the_run(enroll, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        fail_on_call(patch, Fit, "step", 2, press_ctrl_c)
        enroll()
    earlier = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for flag in ("--resume", "--force"):
        with full_disk(10_000):
            run = enroll(flag)
        assert run.code == 1
        assert "Free some space" in run.err
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == earlier
    assert enroll("--resume").code == 0


def test_presets_are_scored_once_for_each_model(enroll, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path / "cache"))
    model, renders = type(opened(tiny_model)), []
    render = model.render
    monkeypatch.setattr(model, "render", lambda *given: renders.append(1) or render(*given))
    enroll("--steps", 0)
    first = len(renders)
    enroll("--steps", 0, "--force")
    assert len(renders) - first == first - 4

    copy = shutil.copytree(tiny_model, tmp_path / "copy")
    scores = partial((tmp_path / "cache").glob, "presets-*/*")
    assert enroll("--steps", 0, "--force", "--model", copy).code == 0
    assert len(list(scores())) == 4
    vocoder = onnx.load(copy / "onnx/vocoder.onnx")
    vocoder.doc_string = "another release"
    onnx.save(vocoder, copy / "onnx/vocoder.onnx")
    assert enroll("--steps", 0, "--force", "--model", copy).code == 0
    assert len(list(scores())) == 8


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros(48_000), "is silent"),
        (np.random.default_rng(0).integers(-1, 2, 48_000) / 32768, "is silent"),
        (0.1 * np.sin(np.arange(20_000) / 10), "lasts 1.25 s"),
        (None, "audio"),
    ],
)
def test_a_useless_recording_is_refused_before_any_download(
    cli, tmp_path, monkeypatch, samples, message
):
    monkeypatch.setattr(hub, "fetch", lambda *_: pytest.fail("asked the hub"))
    if samples is None:
        (tmp_path / "bad.wav").write_text("These are only words.")
    else:
        soundfile.write(tmp_path / "bad.wav", samples, 16_000)
    run = cli("enroll", "bad.wav")
    assert run.code == 2
    assert "bad.wav" in run.err
    assert message in run.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("-o", "ref.wav/voice.json"), "cannot be written"),
        ((".",), "is a folder. Name the recordings"),
        (("-o", "voice.bin"), "ends in .json"),
        (("--model", "kokorro"), "Did you mean 'kokoro'?"),
        (("--model", "."), "not a text-to-speech model"),
        (("--model", "source-filter"), "not a text-to-speech model"),
        (("--presets", "nowhere"), "holds no .json voice files"),
        (("--speaker-encoder", "ref.wav"), "not a whole ONNX model"),
        (("--transcript", "words.txt"), "words.txt cannot be read"),
        (("--report", "ref.wav/page.html"), "cannot be written"),
        (("--report", "ref.json"), "End its name in .html"),
        (("--scheduler", "tcp://127.0.0.1:0"), "Use it with --each"),
        (("--each", ".", "-o", "voices"), "REF is for one voice"),
    ],
)
def test_a_bad_option_is_refused_before_the_work(enroll, tmp_path, flags, message):
    run = enroll(*flags)
    assert run.code == 2
    assert message in run.err
    assert not names_in(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "vocoder.onnx is missing"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x08\x09\x3a\xff\xff\x01 cut short", "fetch it again"),
    ],
)
def test_a_broken_model_gets_the_remedy(enroll, tiny_model, tmp_path, content, message):
    vocoder = shutil.copytree(tiny_model, tmp_path / "broken") / "onnx/vocoder.onnx"
    vocoder.unlink() if content is None else vocoder.write_bytes(content)
    run = enroll("--model", "broken")
    assert run.code == 2
    assert message in run.err


@pytest.mark.parametrize("network", ["vector_estimator", "vocoder"])
def test_a_quantised_model_speaks_but_is_not_enrolled(enroll, cli, tiny_model, tmp_path, network):
    from onnxruntime.quantization import quantize_dynamic

    path = shutil.copytree(tiny_model, tmp_path / "small") / f"onnx/{network}.onnx"
    quantize_dynamic(path, path)
    run = enroll("--model", "small")
    assert run.code == 2
    assert all(word in run.err for word in (path.name, "quantised", "float32"))
    assert cli("say", "Hello.", "--model", "small").code == 0


def test_a_run_that_only_makes_things_worse_keeps_its_start(enroll, tmp_path):
    config = tmp_path / "quick.toml"
    config.write_text(config.read_text().replace("2e-4", "0.05"))
    assert json.loads(enroll("--steps", 2, "--json").out)["best_step"] == 0


def test_the_report_shows_the_run_that_it_came_from(enroll, tmp_path):
    write_clip(tmp_path / "loud & clear.wav", gain=20)
    run = enroll("--report", "pages/r.html", "--seed", 417, "--json", ref="loud & clear.wav")
    result, page = json.loads(run.out), Page((tmp_path / "pages/r.html").read_bytes())
    assert Path(result["report"]) == Path("pages/r.html")
    assert "clipp" in result["warnings"][0]
    scores = [f"{result[when]['similarity']:.2f}" for when in ("before", "after")]
    assert {*result["warnings"], *scores, "loud & clear.wav", "417", "0.0002"} <= set(page.texts)

    recording, start, enrolled = (audio.read() for audio in page.sounds())
    assert len(recording) == 4 * 16_000
    np.testing.assert_array_equal(enrolled, soundfile.read(tmp_path / result["preview"])[0])
    assert not np.array_equal(start, enrolled)


def test_a_report_without_matplotlib_is_refused_before_the_work(enroll, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    run = enroll("--report", "r.html")
    assert run.code == 1
    assert 'pip install ".[plot]"' in run.err
    assert not names_in(tmp_path)
