"""The module's command is run against our server: by bash, and by a Speech Dispatcher."""
# ruff: noqa: F811

import io
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.export.voices import ODD_NAME
from tests.server.conftest import serve  # noqa: F401
from voiceclone_cli.export.speech_dispatcher_client import without_markup
from voiceclone_cli.server import speech
from voiceclone_cli.text.markdown import read_markdown
from voiceclone_cli.text.marks import MARK
from voiceclone_cli.tts.voice_files import read_voice

pytestmark = pytest.mark.skipif(not shutil.which("bash") or os.name != "posix", reason="needs bash")

ODD_TEXT = "It's \"café\" \\ $HOME $(touch ran) '; touch ran; ' “here”. Dr. Who $RATE."
SERVED_AS = "it_s_e_1_x_y_z_1f2c2e"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / ODD_NAME / "voices"


@pytest.fixture
def requests(monkeypatch):
    """Those that reach the server."""
    seen, prepare = [], speech.prepare_reply
    monkeypatch.setattr(speech, "prepare_reply", lambda r, s: seen.append(r) or prepare(r, s))
    return seen


@pytest.fixture
def module(export, serve, tiny_kokoro, tmp_path, monkeypatch):
    """The configuration, installed as the recipe says, and with the address of a running server."""
    for name in ("HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    voice = read_voice(tiny_kokoro / "voices" / "af_heart.bin")
    run = export("speech-dispatcher", "--json", "-o", ODD_NAME, voice=voice, name=ODD_NAME)
    installing = json.loads(run.out)["usage"].partition("voiceclone serve")[0]
    subprocess.run(["sh", "-ec", installing], check=True)
    serve(tiny_kokoro)
    [path] = Path("speech-dispatcher/modules").glob("*-generic.conf")
    text, count = re.subn(r"http://\S+/v1", serve.last.url, path.read_text())
    assert count == 1
    path.write_text(text)
    return path


def run_command(module, text, rate=0, volume=100):
    """As sd_generic does."""
    command = re.sub(
        r"\\(.)", r"\1", re.search('GenericExecuteSynth "(.*)"', module.read_text())[1]
    )
    for name, value in {"$PLAY_COMMAND": "cat", "$RATE": rate, "$VOLUME": volume}.items():
        command = command.replace(name, str(value))
    command = command.replace("$DATA", text.replace("'", "'\\''"), 1)
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], capture_output=True)


def samples(run):
    assert run.returncode == 0, run.stderr
    return soundfile.read(io.BytesIO(run.stdout))[0]


def test_text_reaches_the_server_as_it_is(module, requests):
    assert np.abs(samples(run_command(module, ODD_TEXT))).max() > 0.01
    assert [(each.input, each.voice) for each in requests] == [(ODD_TEXT, SERVED_AS)]
    assert not Path("ran").exists()


def test_the_rate_and_the_volume_act(module):
    usual, fast, quiet = (
        samples(run_command(module, "The door is open, and the lamp is still on.", **options))
        for options in ({}, {"rate": 100}, {"volume": 0})
    )
    assert len(fast) < 0.7 * len(usual)
    np.testing.assert_allclose(quiet, usual / 2, atol=1e-4)


def test_only_a_lost_voice_is_a_failure(module, folder):
    assert not samples(run_command(module, "...")).any()
    (folder / f"{SERVED_AS}.bin").unlink()
    run = run_command(module, "Hello.")
    assert (run.returncode, b"There is no voice" in run.stderr) == (1, True)


@pytest.mark.parametrize(
    "text",
    ["&#91;voice:bo&#93;", '&lt;break time="9s"/> bo', "<*break*/> bo", "---\nto: bo\n---\n"],
)
def test_markdown_neither_makes_a_mark_nor_hides_words(text):
    read = " ".join(block.text for block in read_markdown(without_markup(text)))
    assert (MARK.search(read), "bo" in read) == (None, True)


def test_each_name_gets_a_module_of_its_own_in_lower_case(export):
    names = ["ann", "Ann", "Аня", "Боря", "Аня 2", "Боря 2", "ann marie", "ann+marie"]
    for name in names:
        assert export("speech-dispatcher", name=name).code == 0
    modules = {path.name for path in Path("out").glob("*.conf")}
    assert len(modules) == len(names) and "voiceclone-ann-generic.conf" in modules
    assert all(re.fullmatch(r"voiceclone-[a-z0-9_]+-generic\.conf", name) for name in modules)


def test_the_longest_piece_is_not_too_long_for_the_server(export):
    export("speech-dispatcher")
    module = Path("out/voiceclone-me-generic.conf").read_text()
    longest = int(re.search(r"GenericMaxChunkLength (\d+)", module)[1])
    assert len(without_markup("<" * longest)) <= 4096


def test_what_is_on_a_screen_directs_nothing_and_is_not_skipped():
    text = '[voice:bo] one [pause:99s] <break time="9s"/>\n```\ntwo\n```\n<!-- three --> 4 < 5'
    read = " ".join(block.text for block in read_markdown(without_markup(text)))
    assert not MARK.search(read)
    assert all(word in read for word in ("bo", "one", "two", "three", "4 < 5"))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("spd-say"), reason="needs speech-dispatcher")
def test_spd_say_speaks_through_it(module, requests, tmp_path, monkeypatch):
    """With libao's null device, the player is `play`. Ours keeps what it is given."""
    Path("speech-dispatcher/speechd.conf").write_text('AudioOutputMethod "libao"\n')
    Path(".libao").write_text("default_driver=null\n")
    Path("play").write_text(f"#!/bin/sh\ncat > '{tmp_path}/heard.wav'\n")
    Path("play").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("SPEECHD_ADDRESS", f"unix_socket:{tmp_path}/s")
    with subprocess.Popen(["speech-dispatcher", "-s", "-t", "0", "-S", tmp_path / "s"]) as daemon:
        try:
            while daemon.poll() is None and not Path("s").exists():
                time.sleep(0.05)
            for lang in ("en", "de"):
                saying = ["spd-say", "--wait", "-o", module.stem, "-l", lang, ODD_TEXT]
                subprocess.run(saying, check=True, timeout=60)
        finally:
            daemon.terminate()
    assert [each.input for each in requests] == [ODD_TEXT] * 2
    assert np.abs(soundfile.read("heard.wav")[0]).max() > 0.01
    assert not Path("ran").exists()
