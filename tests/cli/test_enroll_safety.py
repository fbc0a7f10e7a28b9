"""`enroll` loses no voice to a failure, and gives away nothing of the recording."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.enrolling import Page, fail_on_call, press_ctrl_c, write_clip
from voiceclone_cli.base import output as files
from voiceclone_cli.enrollment import fit, write
from voiceclone_cli.tts.voice_files import stored_metadata


def not_finite(loss):
    return replace(loss, value=np.nan)


def run_out_of_memory(_):
    raise MemoryError


@pytest.mark.parametrize(
    "failure",
    [
        (fit, "_stepped", 1, press_ctrl_c),
        (fit, "_stepped", 3, press_ctrl_c),
        (fit, "total_loss", 2, not_finite),
        (fit, "_stepped", 2, run_out_of_memory),
        (write, "measure", 1, press_ctrl_c),
    ],
)
def test_a_finished_voice_is_replaced_only_by_another(enroll, tmp_path, monkeypatch, failure):
    enroll("--steps", 0)
    before = {name: Path(name).read_bytes() for name in ("ref.json", "ref.preview.wav")}
    write_clip(tmp_path / "other.flac", 2)
    options = ("-o", "ref.json", "--steps", 3)
    with monkeypatch.context() as patch:
        fail_on_call(patch, *failure)
        run = enroll(*options, "--force", ref="other.flac")
    assert (run.code != 0, "ref.json is unchanged" in run.err) == (True, True)
    assert {name: Path(name).read_bytes() for name in before} == before

    assert enroll(*options, "--resume", ref="other.flac").code == 0
    assert all(Path(name).read_bytes() != content for name, content in before.items())
    assert stored_metadata(tmp_path / "ref.json")["finished"]
    assert not Path("ref.json.checkpoint").exists()


def test_a_checkpoint_that_a_scanner_holds_does_not_end_the_fit(enroll, tmp_path, monkeypatch):
    def holding_checkpoints(method):
        def refuse(*paths, **options):
            if paths[-1].suffix == ".checkpoint" and paths[-1].exists():
                raise PermissionError(13, "Access is denied")
            return method(*paths, **options)

        return refuse

    monkeypatch.setattr(files.time, "sleep", lambda _: None)
    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, holding_checkpoints(getattr(Path, name)))
    run = enroll("--steps", 2, "--json")
    assert (run.code, json.loads(run.out)["steps"]) == (0, 2)
    assert run.err.count("Access is denied") == 1
    assert stored_metadata(tmp_path / "ref.json")["finished"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_what_is_made_from_a_private_recording_is_private(enroll, tmp_path, monkeypatch):
    Path("ref.wav").chmod(0o600)
    with monkeypatch.context() as patch:
        fail_on_call(patch, fit, "_stepped", 1, press_ctrl_c)
        enroll()
    modes = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("ref.*")}
    enroll("--resume", "--steps", 0, "--report", "ref.html")
    modes |= {path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("ref.*")}
    names = ("ref.wav", "ref.json", "ref.json.checkpoint", "ref.preview.wav", "ref.html")
    assert modes == dict.fromkeys(names, 0o600)


@pytest.mark.parametrize("is_absolute", [True, False])
def test_the_report_has_the_true_steps_and_no_path(enroll, tmp_path, tiny_model, is_absolute):
    folder = (tmp_path if is_absolute else Path()) / "my secret" / "secret clips"
    write_clip(folder / "loud.wav", gain=20)
    (folder / "loud.txt").write_bytes(b"{\\rtf1 Hi}")
    model = shutil.copytree(tiny_model, folder / "secret model")
    run = enroll("--steps", 1, "--model", model, "--report", "r.html", ref=folder / "loud.wav")
    assert run.code == 0
    texts = Page(Path("r.html").read_bytes()).texts
    assert any(text.startswith("loud.wav: It is clipped") for text in texts)
    assert any("transcript: loud.txt" in text for text in texts)
    for content in ("".join(texts), Path("loud.json").read_text()):
        assert "secret" not in content
        assert tmp_path.name not in content
    assert texts[texts.index("steps") + 1] == "1"
