"""The whole fit, on real Kokoro weights."""

import json

import pytest
import soundfile

from tests.enrolling import WITH_WHISPER, fail_on_call, press_ctrl_c, shorten_prompts
from tests.models import opened
from tests.support import SAMPLES, distance
from voiceclone_cli.enrollment import fit
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.voice_files import read_voice, stored_metadata

pytestmark = [pytest.mark.kokoro, pytest.mark.slow]


@pytest.fixture
def enroll(cli, kokoro_folder, tmp_path, monkeypatch):
    shorten_prompts(monkeypatch)
    (tmp_path / "own.toml").write_text(WITH_WHISPER)
    samples, rate = soundfile.read(SAMPLES / "ref.wav")
    soundfile.write(tmp_path / "ref.wav", samples[: 4 * rate], rate)
    common = ("--model", "kokoro", "--no-verify", "--lang", "en-US", "--config", "own.toml")
    return lambda *options: cli("enroll", "ref.wav", *common, *options)


def test_the_adapter_nears_the_sample_and_say_plays_it(enroll, cli, campplus, tmp_path):
    run = enroll("--speaker-encoder", campplus, "--steps", 12, "--report", "r.html", "--json")
    result = json.loads(run.out)
    before, style, after = (result[key]["similarity"] for key in ("before", "style_alone", "after"))
    assert before + 0.1 < style < after - 0.05
    assert result["after"]["pitch"] == pytest.approx(result["reference"]["pitch"], rel=0.1)
    assert (result["adapter"], result["steps"]) == ("ref.bin", 12)
    metadata = stored_metadata(tmp_path / "ref.bin")
    assert (metadata["model"], metadata["lang"]) == ("kokoro", "en-US")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert all(title in page for title in ("Starting voice", "Style alone", "Adapted voice"))

    model = opened("kokoro")
    voice = read_voice(tmp_path / "ref.bin")
    start = model.blend([read_presets(model)[name] for name in result["presets"]])
    change = model.part(voice, "timbre") - model.part(start, "timbre")
    assert model.differentiable().project(voice, change) == pytest.approx(change, abs=1e-4)

    def said(*options):
        assert cli("say", "Good evening.", "--voice", "ref", "-o", "s.wav", *options).code == 0
        return soundfile.read(tmp_path / "s.wav")[0]

    adapted, plain = said(), said("--no-adapter")
    assert distance(adapted, plain) > 0.3


def test_without_an_encoder_a_run_that_is_stopped_while_adapting_resumes(
    enroll, tmp_path, monkeypatch
):
    options = ("--speaker-encoder", "spectral", "--steps", 4)
    summary = enroll(*options, "-o", "unbroken.bin").out
    assert all(word in summary for word in ("spectral match", "Before", "Style alone", "Adapted"))
    assert "similarity" not in summary.lower()

    with monkeypatch.context() as patch:
        fail_on_call(patch, fit, "_stepped", 4, press_ctrl_c)
        assert "step 3 of 4" in enroll(*options).err
    with monkeypatch.context() as patch:
        fail_on_call(patch, fit, "_stepped", 2, press_ctrl_c)  # only one is left
        assert enroll(*options, "--resume").code == 0
    assert (tmp_path / "ref.bin").read_bytes() == (tmp_path / "unbroken.bin").read_bytes()


@pytest.mark.parametrize(
    ("error", "cause"),
    [(MemoryError(), "Memory ran out"), (RuntimeError("Protobuf"), "not a whole Whisper model")],
)
def test_a_whisper_that_cannot_load_costs_no_voice(enroll, tmp_path, monkeypatch, error, cause):
    def load_model(*_, **__):
        raise error

    monkeypatch.setattr("onnx_asr.load_model", load_model)
    run = enroll("--speaker-encoder", "spectral", "--steps", 1)
    assert (run.code, run.err.count(cause)) == (0, 1)
    assert stored_metadata(tmp_path / "ref.bin")["finished"]
