"""What all commands share: help, completion, and output that suits where it goes."""

import errno
import io
import json
import re
import sys

import pytest
from rich.console import Console

from tests.support import SAMPLES
from voiceclone_cli.cli import console
from voiceclone_cli.cli.app import main

COMMANDS = [
    *("studio", "record", "enroll", "say", "narrate", "voices", "export", "serve", "compare"),
    *("vocode", "analyze", "gradcheck", "gap-matrix", "models"),
]


def completions(cli, monkeypatch, typed):
    monkeypatch.setenv("_VOICECLONE_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"voiceclone {typed}")
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ") + 1))
    return cli().out.split()


@pytest.mark.parametrize(
    "command", ["", *COMMANDS, "models list", "models download", "models check", "models test"]
)
def test_help_has_an_example(cli, command):
    assert re.search(rf"Example:\s+voiceclone {command}", cli(*command.split(), "--help").out)


def test_version(cli):
    assert re.fullmatch(r"voiceclone \d+\.\d+\.\d+\n", cli("--version").out)


def test_the_shell_completes_commands_and_options(cli, monkeypatch):
    assert completions(cli, monkeypatch, "") == COMMANDS
    assert completions(cli, monkeypatch, "enroll --res") == ["--resume"]
    assert completions(cli, monkeypatch, "vocode --time-axis f") == ["first"]


@pytest.mark.parametrize("is_terminal", [True, False])
def test_only_a_terminal_gets_bars_and_colour(cli, tiny_model, monkeypatch, is_terminal):
    if is_terminal:
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(console, "stderr", Console(stderr=True, force_terminal=True))
    run = cli("say", "Hello ก.", "--model", tiny_model)
    assert "warning" in run.err
    assert ("\x1b" in run.out + run.err, "Speaking" in run.err) == (is_terminal, is_terminal)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_pipe_that_cannot_hold_a_name_gets_it_escaped(tiny_model, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit, match="0"):
        main(["say", "Hi.", "--model", str(tiny_model), "-o", "声.wav", *flags])
    pipe.seek(0)
    assert r"\u58f0.wav" in pipe.read()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_need_not_be_utf8(cli, tiny_model, tmp_path):
    name = "caf\udce9.wav"
    (tmp_path / name).symlink_to(SAMPLES / "ref.wav")
    flags = ("--model", tiny_model, "--speaker-encoder", "spectral", "--steps", 0)
    assert cli("enroll", name, *flags).code == 0
    run = cli("say", "Hi.", "--voice", "caf\udce9", "-o", f"o{name}", "--json")
    assert (tmp_path / json.loads(run.out)["output"]).is_file()


def test_a_full_disk_behind_standard_output_is_one_line(cli, monkeypatch):
    class Full(io.StringIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Full())
        run = cli("gap-matrix")
    assert run.code == 1
    assert re.fullmatch(r"error: .*No space left on device\n", run.err)
