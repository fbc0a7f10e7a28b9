import pytest

from voiceclone_cli.enrollment import verification
from voiceclone_cli.errors import VoicecloneError


def test_a_pass_holds_only_for_the_same_files_and_software(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path))
    monkeypatch.setattr(verification, "_PACKAGE", tmp_path)
    wrong = {"vocoder": 0.5}.copy
    verification.verify_once("these files", {"vocoder": 1e-6}.copy)
    verification.verify_once("these files", wrong)
    with pytest.raises(VoicecloneError, match="vocoder gives other results"):
        verification.verify_once("other files", wrong)
    (tmp_path / "op.py").write_text("changed = True")
    with pytest.raises(VoicecloneError, match="vocoder gives other results"):
        verification.verify_once("these files", wrong)


@pytest.mark.parametrize("package", ["numpy", "onnxruntime"])
def test_a_pass_does_not_outlive_a_new_release_of(package, tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path))
    verification.verify_once("these files", {"vocoder": 1e-6}.copy)
    monkeypatch.setattr(f"{package}.__version__", "99.0")
    with pytest.raises(VoicecloneError, match="vocoder gives other results"):
        verification.verify_once("these files", {"vocoder": 0.5}.copy)
