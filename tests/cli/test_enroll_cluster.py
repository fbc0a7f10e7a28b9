"""`enroll --each --scheduler`, on a real Dask cluster on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import soundfile
from distributed import Client, LocalCluster

from tests.enrolling import QUICK, write_clip
from tests.models import model_for_voice
from tests.support import ROOT
from voiceclone_cli.audio.io.writing import SYNTHETIC_TAG
from voiceclone_cli.batch import cluster
from voiceclone_cli.config.settings import load_config

HOST = "127.0.0.1"


@pytest.fixture
def each(cli, tmp_path):
    write_clip(tmp_path / "in/ann.wav")
    (tmp_path / "quick.toml").write_text(QUICK.format(model="absent"))
    return lambda *more: cli("enroll", "--each", "in", "-o", "out", "--config", "quick.toml", *more)


@pytest.fixture
def scheduler():
    with LocalCluster(n_workers=0, host=HOST, dashboard_address=f"{HOST}:0") as local:
        yield local


@pytest.fixture
def workers(scheduler, tiny_model, tmp_path_factory):
    """Two processes, by their homes. Each has a `model`, and they cannot see `in` or `out`."""
    started = {}
    try:
        for _ in range(2):
            home = tmp_path_factory.mktemp("worker")
            shutil.copytree(tiny_model, home / "model")
            command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address]
            flags = ["--host", HOST, "--nthreads", "1", "--no-nanny", "--no-dashboard"]
            own = {"TMPDIR": str(home), "VOICECLONE_CACHE": str(home), "PYTHONPATH": str(ROOT)}
            started[home] = subprocess.Popen(
                [*command, *flags, "--memory-limit", "0"], cwd=home, env=os.environ | own
            )
        with Client(scheduler, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield started
    finally:
        for process in started.values():
            process.kill()
            process.wait()


def checkpoints(home):
    return [name for *_, names in os.walk(home) for name in names if name.endswith(".checkpoint")]


def kill_the_first_to_fit(workers, over, number):
    while not over.wait(0.02):
        for home, process in workers.items():
            if checkpoints(home):
                process.send_signal(number)
                return home
    return None


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, getattr(signal, "SIGKILL", signal.SIGTERM)])
def test_no_voice_is_lost_and_no_recording_is_left_when_a_worker_is_killed(
    each, cli, scheduler, workers, tmp_path, tiny_model, number
):
    (tmp_path / "in/ann.wav").chmod(0o600)
    shutil.copytree(tiny_model, tmp_path / "model")
    write_clip(tmp_path / "in/bo/1.wav", 2, gain=20)
    write_clip(tmp_path / "in/bo/2.flac", 4)
    (tmp_path / "in/cy.wav").write_text("These are only words.")
    address, flags = ("--scheduler", scheduler.scheduler_address), ("--steps", 3, "--json")

    run = each(*address, "--model", "kokorro")
    assert (run.code, run.out) == (2, "")
    assert "On a worker: 'kokorro' is neither" in run.err

    with ThreadPoolExecutor() as aside:
        killed = aside.submit(kill_the_first_to_fit, workers, over := threading.Event(), number)
        try:
            run = each(*address, "--model", "model", *flags)
        finally:
            over.set()
    workers[killed.result()].wait(60)  # it died in the middle of a voice

    ann, bo, cy = json.loads(run.out)["outcomes"]
    assert (run.code, [row["status"] for row in (ann, bo, cy)]) == (
        1,
        [*["enrolled"] * 2, "failed"],
    )
    assert cy["error"].startswith(f"{Path('in/cy.wav')} is not audio")
    assert bo["result"]["warnings"][0].startswith(str(Path("in/bo/1.wav")))
    assert bo["result"]["warnings"][0] in run.err
    assert run.err.count("owner has agreed") == 1
    assert len(list((tmp_path / "out").iterdir())) == 4
    assert not [path for home in workers for path in home.glob("voiceclone-job-*")]
    if os.name != "nt":
        assert {path.stat().st_mode & 0o777 for path in tmp_path.glob("out/ann.*")} == {0o600}
    assert model_for_voice(tmp_path / "out/ann.json", load_config()) == str(tmp_path / "model")

    model = ("--model", killed.result() / "model", "--config", "quick.toml")
    for row, recordings in ((ann, ["in/ann.wav"]), (bo, ["in/bo/1.wav", "in/bo/2.flac"])):
        cli("enroll", *recordings, "-o", "here.json", "--force", *model, *flags)
        here, there = (json.loads(Path(name).read_text()) for name in ("here.json", row["voice"]))
        assert here["style_ttl"] == there["style_ttl"]
        assert soundfile.SoundFile(row["result"]["preview"]).comment == SYNTHETIC_TAG


@pytest.mark.slow
def test_a_worker_drops_its_job_when_the_client_is_interrupted(
    each, scheduler, workers, tmp_path, monkeypatch
):
    def is_fitting():
        return any(map(checkpoints, workers))

    def capacity(_):
        if is_fitting():
            raise KeyboardInterrupt
        return 1

    monkeypatch.setattr(cluster.Cluster, "capacity", capacity)
    run = each("--scheduler", scheduler.scheduler_address, "--model", "model", "--steps", 3000)
    assert run.code == 130
    deadline = time.monotonic() + 120  # reached only when the test fails
    while is_fitting():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_unreachable_scheduler_gets_one_line(each, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        run = each("--scheduler", f"tcp://{HOST}:{closed.getsockname()[1]}")
    assert (run.code, len(run.err.splitlines())) == (2, 1)
    assert "No Dask scheduler answers" in run.err


def test_a_mistyped_address_leaves_nothing_to_hold_up_the_exit(tmp_path):
    write_clip(tmp_path / "ann.wav")
    flags = ["--each", tmp_path, "-o", tmp_path, "--scheduler", f"tpc://{HOST}:0"]
    command = [sys.executable, "-m", "voiceclone_cli", "enroll", *flags]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, len(run.stderr.splitlines())) == (2, 1)


def test_a_scheduler_without_dask_gets_the_install_command(each, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    run = each("--scheduler", f"tcp://{HOST}:0")
    assert run.code == 1
    assert 'pip install ".[cluster]"' in run.err
