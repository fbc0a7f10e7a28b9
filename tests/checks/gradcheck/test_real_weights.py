import zipfile

import pytest

from voiceclone_cli.api.gradcheck import gradcheck, list_components
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.supertonic.differentiable import DifferentiableSupertonic
from voiceclone_cli.vocoders.supertonic import model as supertonic

SUPERTONIC = ["duration_predictor", "text_encoder", "vector_estimator", "vocoder"]


def assert_passes(model, networks, components):
    report = gradcheck(model=model)
    assert report.passed, (report.parity, [verdict.worst for verdict in report.components])
    assert [each.name for each in report.parity] == networks
    assert [verdict.component for verdict in report.components] == components
    for finding in (each for verdict in report.components for each in verdict.findings):
        assert abs(finding.numeric) > 100 * report.atol  # or any gradient would pass


def test_the_tiny_model(tiny_model):
    assert_passes(tiny_model, SUPERTONIC, ["prosody", "enroll"])
    assert_passes(tiny_model / "onnx" / "vocoder.onnx", ["vocoder"], ["vocoder"])
    assert list(list_components(tiny_model)) == ["prosody", "enroll"]


@pytest.mark.parametrize("twin", ["v2-small", "v3-small"])
def test_supertonic_twins(shared, twin):
    assert_passes(shared / "oracles" / "supertonic" / twin, SUPERTONIC, ["prosody", "enroll"])


@pytest.mark.parametrize(
    ("place", "networks"), [("mini", []), ("nsf/model.ckpt", []), ("mini/model.oudep", ["vocoder"])]
)
def test_nsf_oracles(shared, place, networks):
    assert_passes(shared / "oracles" / "nsf-hifigan" / place, networks, ["vocoder"])


def test_an_nsf_graph_is_found_loose_and_in_a_zip_within_a_zip(shared, tmp_path):
    package = shared / "oracles" / "nsf-hifigan" / "mini" / "model.oudep"
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as release:
        release.write(package, "release/model.oudep")
    with zipfile.ZipFile(package) as packed:
        packed.extractall(tmp_path / "installed")
    for place in ("release.zip", "installed"):
        assert_passes(tmp_path / place, ["vocoder"], ["vocoder"])


def test_a_speaker_encoder(campplus):
    assert_passes(campplus, ["speaker encoder"], ["encoder"])


@pytest.mark.slow
@pytest.mark.kokoro
def test_kokoro(kokoro_folder):
    networks = ["duration predictor", "pitch predictor", "decoder"]
    assert_passes(kokoro_folder, networks, ["prosody", "enroll"])


def test_a_wrong_forward_pass_fails_although_its_gradient_is_its_own(tiny_model, monkeypatch):
    real = supertonic.leaky_relu
    monkeypatch.setattr(supertonic, "leaky_relu", lambda x, slope: real(x, 2 * slope))
    report = gradcheck(model=tiny_model)
    assert not report.passed
    assert [each.name for each in report.parity if not each.passed] == ["vocoder"]
    assert all(verdict.passed for verdict in report.components)


def test_a_forgotten_branch_fails_although_the_forward_pass_is_right(tiny_model, monkeypatch):
    real = DifferentiableSupertonic.encode_text
    forgetful = lambda *arguments: (real(*arguments)[0], lambda grad: 0)  # noqa: E731
    monkeypatch.setattr(DifferentiableSupertonic, "encode_text", forgetful)
    report = gradcheck("enroll", model=tiny_model)
    assert not report.passed
    assert all(each.passed for each in report.parity)


def test_what_is_no_model_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("These are not weights.")
    (tmp_path / "empty").mkdir()
    for model, cause in [
        ("source-filter", "built in"),
        ("kokorro", "Did you mean 'kokoro'"),
        (tmp_path / "notes.txt", "not a vocoder"),
        (tmp_path / "empty", "holds no vocoder"),
    ]:
        with pytest.raises(InputError, match=cause):
            gradcheck(model=model)
