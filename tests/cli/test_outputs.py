"""What every command does about the files in its way, pipes, and being told to stop."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import voiceclone_cli
from tests.enrolling import fail_on_call, names_in, write_clip
from tests.support import ROOT, SAMPLES, piped
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.enrollment import fit
from voiceclone_cli.formats.arrays import npy_bytes


@pytest.fixture
def short(tmp_path_factory):
    """Half a second of the sample, as a recording, a mel and an f0."""
    folder = tmp_path_factory.mktemp("short")
    soundfile.write(folder / "a.wav", *soundfile.read(SAMPLES / "ref.wav", 11025, 11025))
    for name in ("mel.npy", "f0.npy"):
        np.save(folder / name, np.load(SAMPLES / name)[40:80])
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("name", ["speech.wav", "a.vocoded.wav", "f0.npy", "mel.npy"])
def test_a_default_name_never_destroys_a_file(cli, tmp_path, tiny_model, short, name):
    command = {
        "speech.wav": ["say", "Hi.", "--model", tiny_model],
        "a.vocoded.wav": ["vocode", short / "a.wav", "--model", "source-filter"],
    }.get(name, ["analyze", short / "a.wav"])
    assert cli(*command).code == 0
    ours, path = names_in(tmp_path), tmp_path / name
    soundfile.write(short / "a.wav", *soundfile.read(SAMPLES / "ref.wav", 11025, 22050))
    command = [{"Hi.": "Ho."}.get(word, word) for word in command]
    assert cli(*command).code == 0
    assert names_in(tmp_path) == ours

    path.write_bytes(edited := path.read_bytes()[:-2] + b"\1\2")
    run = cli(*command)
    (aside,) = names_in(tmp_path) - ours
    assert run.code == 0 and aside in run.err
    assert (tmp_path / aside).read_bytes() == edited != path.read_bytes()


def test_a_name_that_was_given_is_replaced(cli, tmp_path, tiny_model):
    (tmp_path / "speech.wav").write_text("earlier")
    assert cli("say", "Hi.", "--model", tiny_model, "-o", "speech.wav").code == 0
    assert names_in(tmp_path) == {"speech.wav"}


@pytest.mark.slow
def test_a_report_spares_a_page_that_is_not_ours(enroll, tmp_path):
    (tmp_path / "index.html").write_text("my home page")
    for seed in (1, 2):
        assert enroll("--report", "index.html", "--steps", 0, "--seed", seed, "--force").code == 0
    (kept,) = tmp_path.glob("index.*.html")
    assert kept.read_text() == "my home page"


@pytest.mark.parametrize("through", ["recording", "mel and f0", "f0 as text"])
def test_pipes_give_what_files_give(cli, tmp_path, short, through):
    np.savetxt(short / "f0.txt", np.load(short / "f0.npy"))
    f0 = short / ("f0.txt" if through == "f0 as text" else "f0.npy")
    inputs = [short / "a.wav"] if through == "recording" else [short / "mel.npy", "--f0", f0]
    pipes = [
        given if given == "--f0" else piped(tmp_path / f"pipe{index}", given.read_bytes())
        for index, given in enumerate(inputs)
    ]
    for arguments, output in ((inputs, "file.wav"), (pipes, "pipe.wav")):
        assert cli("vocode", *arguments, "--model", "source-filter", "-o", output).code == 0
    assert (tmp_path / "pipe.wav").read_bytes() == (tmp_path / "file.wav").read_bytes()


def test_a_fault_in_a_pipe_is_told_under_the_pipes_name(cli, tmp_path, short):
    f0 = piped(tmp_path / "pipe", npy_bytes(np.ones(3)))
    run = cli("vocode", short / "mel.npy", "--f0", f0, "--model", "source-filter")
    assert run.code == 2 and f"{f0} has 3 f0 values" in run.err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_to_stop_does_what_ctrl_c_does(enroll, tmp_path, monkeypatch, name):
    number = getattr(signal, name)

    def send(_):
        assert signal.getsignal(number) is not signal.SIG_DFL  # that would end the tests
        os.kill(os.getpid(), number)

    earlier = signal.signal(number, signal.SIG_DFL)
    fail_on_call(monkeypatch, fit, "_stepped", 3, send)
    run = enroll()
    assert signal.signal(number, earlier) is signal.SIG_DFL
    assert run.code == 130 and "--resume" in run.err
    assert names_in(tmp_path) == {"ref.json", "ref.json.checkpoint"}


def test_subtitles_may_not_replace_the_text(cli, tmp_path, tiny_model):
    (tmp_path / "a.srt").write_text("1\n00:00:00,000 --> 00:00:02,000\nHi.\n")
    run = cli("say", "--file", "a.srt", "--subtitles", "a.srt", "--model", tiny_model)
    assert run.code == 2 and "also an input" in run.err


@pytest.mark.slow
@pytest.mark.parametrize("first_is_batch", [False, True])
def test_a_second_enrollment_to_one_name_is_refused(enroll, tmp_path, monkeypatch, first_is_batch):
    write_clip(tmp_path / "in" / "ref.wav")
    options, refusals = {"config": "quick.toml", "steps": 1, "force": True}, []

    def start_another(state):
        for output in (None, "ref.json"):
            with pytest.raises(InputError, match=r"Another run is writing ref\."):
                voiceclone_cli.enroll("ref.wav", output, **options)
        refusals.extend(voiceclone_cli.enroll_each("in", ".", **options).outcomes)
        return state

    fail_on_call(monkeypatch, fit, "_stepped", 1, start_another)
    if first_is_batch:
        assert voiceclone_cli.enroll_each("in", ".", **options).outcomes[0].status == "enrolled"
    else:
        assert enroll("--steps", 1).code == 0
    assert "Another run" in refusals[0].error
    assert names_in(tmp_path) == {"in", "ref.json", "ref.preview.wav"}


@pytest.mark.slow
def test_a_dash_is_standard_input(tmp_path, short):
    command = [sys.executable, "-m", "voiceclone_cli", "analyze", "-", "-o", tmp_path, "--json"]
    content = (short / "a.wav").read_bytes()
    run = subprocess.run(command, input=content, cwd=ROOT, capture_output=True, check=True)
    assert json.loads(run.stdout)["seconds"] == pytest.approx(0.5, abs=0.02)
