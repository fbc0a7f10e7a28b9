"""An enrollment that is killed outright, again and again."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest

from tests.support import ROOT, SAMPLES


@pytest.mark.slow
def test_no_file_is_half_written_and_resuming_ends_as_an_unbroken_run(tiny_model, tmp_path, rng):
    """VOICECLONE_KILLS raises the number of kills."""
    (tmp_path / "c.toml").write_text("[recipes.supertonic]\nsteps = 12")
    options = ["--model", tiny_model, "--speaker-encoder", "spectral", "--config", "c.toml"]
    command = [sys.executable, "-m", "voiceclone_cli", "enroll", SAMPLES / "ref.wav", *options]

    def start(output):
        return subprocess.Popen(
            [*command, "--threads", "1", "--resume", "-o", output],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            stdout=subprocess.DEVNULL,
        )

    checkpoint, voice = tmp_path / "killed.json.checkpoint", tmp_path / "killed.json"

    def last_saved():
        try:
            return checkpoint.stat().st_mtime_ns
        except FileNotFoundError:
            return None

    assert start("unbroken.json").wait() == 0
    for _ in range(int(os.environ.get("VOICECLONE_KILLS", 3))):
        before, run = last_saved(), start(voice)
        while run.poll() is None and last_saved() == before:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.3))
        run.kill()
        run.wait()
        if checkpoint.exists():
            with np.load(checkpoint) as arrays:
                assert np.isfinite(arrays["voice/style_ttl"]).all()
        if voice.exists():
            assert "style_ttl" in json.loads(voice.read_bytes())

    assert start(voice).wait() == 0
    assert voice.read_bytes() == (tmp_path / "unbroken.json").read_bytes()
    assert not list(tmp_path.glob(".*"))
