import pytest

from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.enrollment import verification
from voiceclone_cli.enrollment.verification import verify_once

RIGHT = {True: None, False: None}.get
WRONG = {True: "a fault", False: "a fault"}.get


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path))
    monkeypatch.setattr(verification, "_PACKAGE", tmp_path)


def test_a_pass_holds_only_for_the_same_files_path_and_software(tmp_path):
    assert verify_once("these files", RIGHT, True)
    assert verify_once("these files", WRONG, True)
    for setup, optimize in (("other files", True), ("these files", False)):
        with pytest.raises(VoicecloneError, match="a fault"):
            verify_once(setup, WRONG, optimize)
    (tmp_path / "op.py").write_text("changed = True")
    with pytest.raises(VoicecloneError, match="a fault"):
        verify_once("these files", WRONG, True)


@pytest.mark.parametrize("package", ["numpy", "onnxruntime"])
def test_a_pass_does_not_outlive_a_new_release_of(package, monkeypatch):
    verify_once("these files", RIGHT, True)
    monkeypatch.setattr(f"{package}.__version__", "99.0")
    with pytest.raises(VoicecloneError, match="a fault"):
        verify_once("these files", WRONG, True)


def test_a_rewrite_that_crashes_is_remembered_and_mentioned_each_time(caplog):
    assert not verify_once("these files", {False: None}.__getitem__, True)
    assert not verify_once("these files", WRONG, True)
    assert ["plain path" in message for message in caplog.messages] == [True, True]
