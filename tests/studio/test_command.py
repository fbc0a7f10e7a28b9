import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.studio.client import Client, until
from voiceclone_cli.studio.run import open_studio
from voiceclone_cli.tts.voice_files import stored_metadata

# The command, with its jobs at the usual priority, since a busy machine would starve them.
COMMAND = (
    "from voiceclone_cli.server import jobs; jobs.NICENESS = 0;"
    "from voiceclone_cli.cli.app import main; main()"
)


@contextmanager
def killed_afterwards(*arguments):
    command = [sys.executable, "-c", COMMAND, "studio", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            studio = Client(process.stdout.readline().strip())
            until(lambda: not studio.get("/api/models")["is_installing"])
            yield studio
        finally:
            process.kill()


@pytest.mark.slow
def test_a_kill_in_a_fit_loses_nothing_and_all_is_private(
    folder, config, tiny_kokoro, speech, start, cli
):
    config.write_text(config.read_text().replace("steps = 6", "steps = 30"))
    with killed_afterwards("--voices", folder, "--model", tiny_kokoro, "--config", config) as first:
        person = first.new_person()
        first.upload(f"{person}/takes", speech, text=speech.with_suffix(".txt").read_text())
        first.post("/api/phrases", text="Hello.", voice="af_heart")
        first.post(f"{person}/job", consent=True)
        job = person.replace("people", "jobs")
        until(lambda: (first.get(job)["progress"] or {}).get("stage") == "Fitting")
    until(lambda: (folder / "Ann.bin").exists() and not list(folder.glob(".*.lock")))
    assert stored_metadata(folder / "Ann.bin")["finished"] is False
    if os.name == "posix":
        assert not [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]

    studio = start()
    assert studio.get(job)["state"] == "stopped" and len(studio.get("/api/phrases")) == 1
    studio.post(f"{job}/resume")
    assert studio.ended(person)["result"]["voice"] == "Ann"
    assert stored_metadata(folder / "Ann.bin")["finished"] is True
    given = ("--voice", folder / "Ann", "--lexicon", folder / "studio/lexicon.txt")
    assert cli("say", "Hello.", *given, "--model", tiny_kokoro).code == 0


def test_a_second_studio_on_one_folder_is_refused(studio, folder, cli, monkeypatch):
    monkeypatch.setattr(os, "umask", lambda mask: 0)
    run = cli("studio", "--voices", folder, "--no-browser")
    assert run.code == 2 and "Another voiceclone" in run.err


def test_the_token_reaches_the_browser_in_a_file(folder, config, tiny_kokoro, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    studio = open_studio(folder, model=tiny_kokoro, config=config)
    with studio.jobs, studio.server.listener:
        studio.open_in_browser()
        assert until(lambda: opened) == [(file := folder / "studio/open.html").as_uri()]
        assert studio.url in file.read_text()


def test_the_page_does_not_wait_for_scipy():
    code = "import sys, voiceclone_cli.studio.run; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
