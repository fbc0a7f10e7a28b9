"""`enroll --each` on this machine."""

import _thread
import json
import os
import re
import shlex
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.enrolling import QUICK, fail_on_call, shorten_recipe, write_clip
from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.enrollment import fit, verification
from voiceclone_cli.tts.voice_files import stored_metadata


@pytest.fixture
def each(cli, tmp_path, tiny_model, monkeypatch):
    shorten_recipe(monkeypatch)
    write_clip(tmp_path / "in/ann.wav")
    (tmp_path / "quick.toml").write_text(QUICK.format(model=tiny_model))
    return lambda *more: cli("enroll", "--each", "in", "-o", "out", "--config", "quick.toml", *more)


@pytest.fixture
def hearing_ctrl_c():
    """A shell's background job starts with it ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def statuses(run):
    return {Path(row["voice"]).stem: row["status"] for row in json.loads(run.out)["outcomes"]}


@pytest.mark.slow
def test_it_carries_on_past_a_bad_recording_and_skips_what_is_finished(each, tmp_path):
    (tmp_path / "in/bad.wav").write_text("These are only words.")
    write_clip(tmp_path / "in/cy/1.wav", 1)
    write_clip(tmp_path / "in/cy/2.flac", 4)
    run = each("--steps", 0)
    assert run.code == 1
    assert run.err.count("owner has agreed") == 1
    assert [re.split("  +", line)[:2] for line in run.out.splitlines()[1:3]] == [
        ["ann.json", "no better"],  # after no steps
        ["bad.json", "failed"],
    ]
    assert "2 enrolled, 0 skipped as finished, 1 failed" in run.out
    assert "bad.wav is not audio" in run.out
    written = {path.name: path.stat().st_mtime_ns for path in (tmp_path / "out").iterdir()}
    assert written.keys() == {"ann.json", "ann.preview.wav", "cy.json", "cy.preview.wav"}

    write_clip(tmp_path / "in/bad.wav", 2)
    run = each("--steps", 0, "--json")
    assert (run.code, statuses(run)) == (0, {"ann": "skipped", "bad": "enrolled", "cy": "skipped"})
    assert all((tmp_path / "out" / name).stat().st_mtime_ns == at for name, at in written.items())


@pytest.mark.slow
def test_ctrl_c_keeps_what_is_done_and_the_same_command_ends_as_an_unbroken_run(
    each, cli, tmp_path, monkeypatch, hearing_ctrl_c
):
    write_clip(tmp_path / "in/bo.wav", 3)
    steps = ("--steps", 3)
    closing, shutdown = threading.Event(), ThreadPoolExecutor.shutdown

    def announce_shutdown(self, **options):
        closing.set()
        shutdown(self, **options)

    def press_ctrl_c(state):
        _thread.interrupt_main()
        assert closing.wait(60)
        return state

    with monkeypatch.context() as patch:
        patch.setattr(ThreadPoolExecutor, "shutdown", announce_shutdown)
        fail_on_call(patch, fit, "_stepped", 4, press_ctrl_c)
        run = each(*steps)
    assert run.code == 130
    assert "1 of 2 voices" in run.err
    assert not stored_metadata(tmp_path / "out/bo.json")["finished"]

    with monkeypatch.context() as patch:
        fail_on_call(patch, fit, "_stepped", 3, lambda _: pytest.fail("it started again"))
        assert statuses(each(*steps, "--json")) == {"ann": "skipped", "bo": "enrolled"}
    cli("enroll", "in/bo.wav", "--config", "quick.toml", *steps)
    assert (tmp_path / "out/bo.json").read_bytes() == (tmp_path / "bo.json").read_bytes()


@pytest.mark.slow
def test_what_cannot_be_resumed_is_redone_and_force_redoes_the_rest(each, tmp_path):
    voice, checkpoint = tmp_path / "out/ann.json", tmp_path / "out/ann.json.checkpoint"
    voice.parent.mkdir()
    checkpoint.write_text("cut short")
    assert statuses(each("--steps", 0, "--json")) == {"ann": "enrolled"}
    assert not checkpoint.exists()

    voice.write_text(voice.read_text().replace('"finished": true', '"finished": false'))
    assert statuses(each("--steps", 0, "--json")) == {"ann": "enrolled"}
    each("--steps", 0, "--seed", 5, "--force")
    assert stored_metadata(voice)["seed"] == 5


def test_a_finished_voice_is_kept_whatever_checkpoint_lies_beside_it(each, tmp_path):
    each("--steps", 0)
    voice = (tmp_path / "out/ann.json").read_bytes()
    (tmp_path / "out/ann.json.checkpoint").write_text("of some earlier run")
    assert statuses(each("--steps", 1, "--json")) == {"ann": "skipped"}
    assert (tmp_path / "out/ann.json").read_bytes() == voice


def record_anew(folder):
    write_clip(folder / "in/ann.wav", 3)


def pass_the_name_on(folder):
    (folder / "older.wav").replace(folder / "in/ann.wav")


@pytest.mark.parametrize("change", [record_anew, pass_the_name_on])
@pytest.mark.parametrize("has_digest", [True, False])
def test_a_voice_of_other_recordings_fails_and_can_be_made_again_alone(
    each, cli, tmp_path, change, has_digest
):
    write_clip(tmp_path / "older.wav", 2)
    write_clip(tmp_path / "in/bo b/1.wav", 1)
    each("--steps", 0)
    voice = tmp_path / "out/ann.json"
    if not has_digest:  # as an earlier release wrote it
        voice.write_text(voice.read_text().replace('"recordings"', '"unknown"'))
    os.utime(tmp_path / "in/bo b/1.wav")  # its bytes are the same
    assert statuses(each("--json")) == {"ann": "skipped", "bo b": "skipped"}

    earlier = voice.read_bytes()
    change(tmp_path)
    run = each("--steps", 0, "--json")
    assert (run.code, statuses(run)) == (1, {"ann": "failed", "bo b": "skipped"})
    assert voice.read_bytes() == earlier
    command = json.loads(run.out)["outcomes"][0]["error"].split("`")[1].removeprefix("voiceclone ")
    assert cli(*shlex.split(command)).code == 0
    assert statuses(each("--json")) == {"ann": "skipped", "bo b": "skipped"}


@pytest.mark.parametrize("name", ["out/ann.json", "out/ann.preview.wav"])
def test_a_file_that_is_not_ours_is_left_alone(each, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / name).write_text("precious")
    run = each()
    assert (run.code, (tmp_path / name).read_text()) == (1, "precious")
    assert "enroll did not write it" in run.out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--model", "kokorro"), "Did you mean 'kokoro'?"),
        (("--model", "broken"), "fetch it again"),
        (("--presets", "nowhere"), "holds no .json voice files"),
        (("--config", "in/ann.wav"), "not plain text"),
        (("--each", "nowhere"), "cannot be listed"),
        (("-o", "quick.toml"), "need a folder. Give -o"),
        (("-o", "quick.toml/out"), "cannot be written"),
        (("--report", "r.html"), "--report is for one voice"),
    ],
)
def test_a_fault_common_to_all_is_one_message_up_front(each, tmp_path, tiny_model, flags, message):
    write_clip(tmp_path / "in/bo.wav")
    vocoder = shutil.copytree(tiny_model, tmp_path / "broken") / "onnx/vocoder.onnx"
    vocoder.write_bytes(b"\x08\x09\x3a\xff\xff\x01 cut short")
    run = each(*flags)
    assert (run.code, run.out, len(run.err.splitlines())) == (2, "", 1)
    assert message in run.err


def test_a_model_that_fails_its_check_ends_the_batch(each, tmp_path, monkeypatch):
    def disagree(*_):
        raise VoicecloneError("The vocoder gives other results.")

    write_clip(tmp_path / "in/bo.wav")
    monkeypatch.setattr(verification, "verify_once", disagree)
    run = each()
    assert (run.code, run.out, run.err.count("other results")) == (1, "", 1)


@pytest.mark.parametrize(("flags", "message"), [((), "No recording"), (("--each", "."), "-o")])
def test_the_command_says_what_it_lacks(cli, flags, message):
    run = cli("enroll", *flags)
    assert run.code == 2
    assert message in run.err
