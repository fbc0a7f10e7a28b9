"""A worker's folder for a job."""

import os
import signal
import subprocess
import sys
import tempfile
import time

import pytest

from tests.support import ROOT
from voiceclone_cli.batch.scratch import job_folder

JOB = """
import time
from voiceclone_cli.batch.scratch import job_folder
with job_folder() as folder:
    (folder / "ann.wav").write_text("private")
    print(flush=True)
    time.sleep(60)
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no process groups")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_it_goes_when_its_process_is_ended(tmp_path, name):
    env = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", JOB]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, start_new_session=True) as job:
        job.stdout.readline()
        assert list(tmp_path.glob("*/ann.wav"))
        os.killpg(job.pid, getattr(signal, name))
    for _ in range(600):
        if not any(tmp_path.iterdir()):
            break
        time.sleep(0.05)
    assert not any(tmp_path.iterdir())


def test_a_job_sweeps_dead_jobs_folders_and_no_others(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (unrelated := tmp_path / "voiceclone-notes").mkdir()
    with job_folder() as living:
        (dead := tmp_path / "voiceclone-job-00").mkdir()
        (dead / "ann.wav").write_text("private")
        dead.with_suffix(".lock").touch()
        with job_folder():
            assert (living.exists(), dead.exists()) == (True, False)
    assert list(tmp_path.iterdir()) == [unrelated]
