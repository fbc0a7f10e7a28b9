import numpy as np
import pytest

from tests.models import opened, speaker_for
from tests.support import distance
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.presets import read_presets
from voiceclone_cli.tts.supertonic.flow import euler
from voiceclone_cli.tts.voice_files import check_voice, read_voice

PROMPT = Chunk("Hello there, world.", "")


@pytest.fixture(params=["v2-small", "v3-small"])
def twin(request, shared):
    folder = shared / "oracles/supertonic" / request.param
    return opened(folder), dict(np.load(folder / "golden.npz"))


def stages(networks, golden):
    """Every output and gradient that golden.npz holds."""
    ids, style, steps = golden["text_ids"][0], golden["style_ttl"], int(golden["steps"])
    inputs = {name: golden[name] for name in ("text_ids", "text_mask", "style_dp")}
    duration, pull_duration = networks.duration_predictor.vjp(inputs, ["style_dp"])
    text_emb, _ = networks.encode_text(ids, style)
    conditions = {"text_emb": text_emb, "style_ttl": style}
    latent, pull_flow = euler(networks.estimator, golden["noise"], conditions, steps)
    (d_latent,) = networks.vocoder.vjp(latent[0])[1](golden["cotangent"][0])
    by_flow = pull_flow(d_latent[None])
    wav, pull_all = networks.style_to_waveform(ids, style, golden["noise"], steps)
    outputs = duration | {"text_emb": text_emb, "latent": latent, "wav": wav[None]}
    of_noise = {"grad_noise": by_flow["noisy_latent"]} if "noisy_latent" in by_flow else {}
    return outputs, of_noise | {
        "grad_latent": d_latent[None],
        "grad_text_emb": by_flow["text_emb"],
        "grad_style_ttl": pull_all(golden["cotangent"][0]),
        "grad_style_dp": pull_duration({"duration": [1]})["style_dp"],
    }


@pytest.mark.parametrize(("optimize", "left_out"), [(False, set()), (True, {"grad_noise"})])
def test_float64_matches_every_output_and_gradient_of_the_oracle(twin, optimize, left_out):
    model, golden = twin
    outputs, gradients = stages(model.differentiable(np.float64, optimize), golden)
    assert set(gradients) == {name for name in golden if name.startswith("grad_")} - left_out
    for name, value in (outputs | gradients).items():
        assert distance(value, golden[name]) < 1e-6, name


def test_float32_matches_every_output_of_the_oracle(twin):
    model, golden = twin
    outputs, gradients = stages(model.differentiable(), golden)
    assert {value.dtype for value in (outputs | gradients).values()} == {np.dtype(np.float32)}
    for name, value in outputs.items():
        assert distance(value, golden[name]) < 1e-4, name


def test_numpy_speaks_as_the_player_does(twin, tmp_path):
    folder = twin[0].files[0].parents[1]
    (tmp_path / "c.toml").write_text("say.flow_steps = 5")
    model = opened(folder, tmp_path / "c.toml")
    voice = read_presets(model)["M2"]
    played = model.synthesize(PROMPT, voice).samples
    assert (
        distance(model.differentiable().synthesize(PROMPT, voice)[0][: len(played)], played) < 1e-4
    )


@pytest.mark.parametrize("version", [1, 2, 3])
def test_each_version_is_recognised_and_agrees_with_onnxruntime(tmp_path, version):
    model = opened(build_tiny_supertonic(tmp_path, version) / "onnx")
    assert model.name == f"supertonic-{version}"
    errors = model.differentiable().errors_against_runtime(PROMPT, read_presets(model)["F1"])
    assert len(errors) == 4
    assert max(errors.values()) < 1e-4


def test_a_preset_of_another_version_is_refused(shared):
    oracles = shared / "oracles/supertonic"
    model = opened(oracles / "v3-small")
    assert speaker_for(oracles / "v3-small/voice_styles/M3.json", oracles / "v3-small").model
    for other in ("v1-text-only", "v2-small"):
        with pytest.raises(InputError, match="another version of Supertonic"):
            check_voice(model, read_voice(oracles / other / "voice_styles/M3.json"), "M3")


def test_a_tangent_change_keeps_the_rows_length(tiny_model, rng):
    model = opened(tiny_model)
    voice = read_presets(model)["F1"]
    style = voice["style_ttl"]
    change = model.differentiable().project(voice, rng.standard_normal(style.shape))
    assert np.abs(np.vecdot(style, change)).max() < 1e-5
    assert change.std() > 0.5
