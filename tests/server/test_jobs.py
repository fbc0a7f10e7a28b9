import os
import re
import signal
import time

import pytest

from tests.support import ROOT
from tests.tiny_speakers import record, stranger_options
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Progress
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.server import jobs as module
from voiceclone_cli.server.jobs import Jobs, Pace
from voiceclone_cli.tts.voice_files import stored_metadata


@pytest.fixture(autouse=True)
def _barely_lower(monkeypatch):
    """Or a busy machine would starve the jobs."""
    monkeypatch.setattr(module, "NICENESS", 1)


@pytest.fixture
def options(tmp_path, tiny_kokoro):
    recording = record(tmp_path / "me.wav", tiny_kokoro)
    own = {"recordings": [recording], "output": tmp_path / "me.bin"}
    return stranger_options(tmp_path, tiny_kokoro) | own


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.slow
def test_a_fit_is_followed_cancelled_and_resumed_by_the_next_server(tmp_path, options):
    settings = load_config(options.pop("config"))
    with Jobs(tmp_path / "jobs", settings) as jobs:
        job = jobs.start("enroll", "me", **options, steps=12)
        queued = jobs.start("narrate", "later", book=tmp_path / "missing.txt")
        until(lambda: job.error or (job.progress and job.progress.stage == "Fitting"))
        assert (job.state, queued.state) == ("running", "waiting")
        if hasattr(os, "getpriority"):
            assert os.getpriority(os.PRIO_PROCESS, jobs._processes[job.id].pid) > os.nice(0)
    assert (job.state, queued.state) == ("stopped", "stopped")
    assert stored_metadata(options["output"])["finished"] is False

    with Jobs(tmp_path / "jobs", settings) as jobs:
        job, queued = jobs.all()
        jobs.resume(job)
        jobs.resume(queued)
        assert jobs.wait(job, 120) and jobs.wait(queued, 120)
    assert (job.state, job.result["voice"]) == ("done", str(options["output"]))
    assert not any("anew" in notice.message for notice in job.notices)
    assert stored_metadata(options["output"])["finished"] is True
    assert queued.state == "failed" and "missing.txt" in queued.error.message


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(
    ("sent", "cause"),
    [("SIGKILL", "lack of memory"), ("SIGTERM", "Another program"), ("SIGUSR1", "crashed")],
)
def test_a_job_whose_process_dies_says_why_and_can_be_forgotten(tmp_path, sent, cause):
    with Jobs(tmp_path, load_config()) as jobs:
        job = jobs.start("narrate", "book", book=tmp_path / "book.txt")
        until(lambda: job.state == "running")
        jobs._processes[job.id].send_signal(getattr(signal, sent))
        assert jobs.wait(job, 60)
        assert job.state == "failed" and cause in job.error.message
        jobs.forget(job)
        assert not jobs.all() and not list(tmp_path.glob("*.json"))


@pytest.mark.parametrize(("error", "cause"), [("MemoryError", "memory"), ("KeyError", "crashed")])
def test_only_a_lack_of_memory_is_blamed_on_memory(tmp_path, monkeypatch, error, cause):
    failing = f"import voiceclone_cli\ndef fail(**_): raise {error}\nvoiceclone_cli.narrate = fail"
    (tmp_path / "sitecustomize.py").write_text(failing)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}{ROOT}")
    with Jobs(tmp_path / "jobs", load_config()) as jobs:
        assert jobs.wait(job := jobs.start("narrate", "book"), 60)
    assert (job.state, re.findall("memory|crashed", job.error.message)) == ("failed", [cause])


def test_what_a_killed_server_left_running_is_stopped_and_other_files_are_kept(tmp_path, caplog):
    stored = '{{"version": {}, "id": "{}", "command": "enroll", "arguments": {{}}, "title": "me", \
"created": 1, "state": "running"}}'
    (tmp_path / "a.json").write_text(stored.format(1, "a"))
    (tmp_path / "b.json").write_text(stored.format(2, "b"))
    (tmp_path / "c.json").write_text("{")
    with Jobs(tmp_path, load_config()) as jobs:
        assert [(job.id, job.state) for job in jobs.all()] == [("a", "stopped")]
        with pytest.raises(InputError, match="Another voiceclone"):
            Jobs(tmp_path, load_config())
    assert "b.json" in caplog.text and "c.json" in caplog.text
    assert len(list(tmp_path.glob("*.json"))) == 3


def test_the_time_left_forgets_the_rush_of_a_resumed_book_and_each_earlier_stage():
    pace = Pace()
    assert pace.seconds_left(Progress("Reading", 0, 1000), 0) is None
    for second in range(1, 101):
        left = pace.seconds_left(Progress("Reading", 500 + second, 1000), second)
    assert left == pytest.approx(400)
    assert pace.seconds_left(Progress("Fitting", 0, 10), 101) is None
    assert pace.seconds_left(Progress("Fitting", 2, 10), 105) == pytest.approx(16)
