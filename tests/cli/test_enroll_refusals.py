"""What `enroll` refuses, and the remedies that it gives."""

import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from tests.enrolling import names_in, write_clip
from voiceclone_cli.graph.rules.rule import RULES
from voiceclone_cli.ops import activations
from voiceclone_cli.store import hub
from voiceclone_cli.tts.kokoro import voice_file as kokoro
from voiceclone_cli.tts.voice_files import write_voice


@pytest.mark.slow
def test_the_comparison_with_onnxruntime_catches_a_wrong_op(enroll, tmp_path, monkeypatch):
    def over_the_wrong_axis(x, *, axis=-1):
        return activations.softmax(x, axis=axis - 1)

    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(RULES, "Softmax", replace(RULES["Softmax"], function=over_the_wrong_axis))
    for run in (enroll(), enroll()):
        assert run.code == 1
        assert "text_encoder gives other results" in run.err
        assert names_in(tmp_path) <= {"cache"}
    assert enroll("--no-verify", "--steps", 1).code == 0


def test_an_existing_voice_is_replaced_only_with_force(enroll, tmp_path):
    (tmp_path / "ref.json").write_text("precious")
    for flags in ((), ("--resume",)):
        run = enroll(*flags)
        assert (run.code, (tmp_path / "ref.json").read_text()) == (2, "precious")
        assert "--force" in run.err


@pytest.mark.slow
def test_only_the_voices_own_preview_is_replaced_without_force(enroll, tmp_path):
    write_clip(preview := tmp_path / "ref.preview.wav")
    theirs = preview.read_bytes()
    assert "enroll did not write it" in enroll("--resume").err
    assert preview.read_bytes() == theirs
    assert enroll("--steps", 0, "--force").code == 0

    (tmp_path / "ref.json").unlink()
    write_voice(tmp_path / "ref.bin", replace(kokoro.mean_voice(), metadata={"finished": True}))
    assert "is the preview of ref.bin" in enroll().err
    (tmp_path / "ref.bin").unlink()
    assert enroll("--steps", 0).code == 0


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
        (("-o", "voice.bin"), "ends in .json"),
        (("--model", "kokorro"), "Did you mean 'kokoro'?"),
        (("--model", "."), "not a text-to-speech model"),
        (("--model", "source-filter"), "not a text-to-speech model"),
        (("--presets", "nowhere"), "holds no .json voice files"),
        (("--speaker-encoder", "ref.wav"), "not a whole ONNX model"),
        (("--transcript", "words.txt"), "words.txt cannot be read"),
        (("--lang", "english"), "does not speak 'english'"),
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


def test_a_report_without_matplotlib_is_refused_before_the_work(enroll, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    run = enroll("--report", "r.html")
    assert run.code == 1
    assert 'pip install ".[plot]"' in run.err
    assert 'Elsewhere: pip install "matplotlib>=' in run.err
    assert not names_in(tmp_path)
