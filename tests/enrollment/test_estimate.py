"""What a fit says of the time that it will take."""

import re
from types import SimpleNamespace

import pytest

import voiceclone_cli
from tests.tiny_speakers import record, stranger_options
from voiceclone_cli.base.errors import CancelledError
from voiceclone_cli.base.events import Events
from voiceclone_cli.enrollment import run


def test_the_estimate_is_of_the_steps_left_and_ignores_the_slow_first_one(
    tmp_path, tiny_kokoro, monkeypatch
):
    steps_done, notices = [], []

    def on_progress(progress):
        if progress.stage == "Fitting":
            steps_done.append(progress.done)

    def seconds():
        """The first step takes an hour, and each of the others ten minutes."""
        return 3000 * bool(steps_done) + 600 * len(steps_done)

    monkeypatch.setattr(run, "time", SimpleNamespace(perf_counter=seconds))
    events = Events(on_progress, notices.append, is_cancelled=lambda: 4 in steps_done)
    recording = record(tmp_path / "ref.wav", tiny_kokoro)
    options = stranger_options(tmp_path, tiny_kokoro)
    with pytest.raises(CancelledError):
        voiceclone_cli.enroll(recording, tmp_path / "me.bin", steps=7, events=events, **options)
    told = " ".join(map(str, notices))
    [(hours, minutes)] = re.findall(r"will take about (?:(\d) h )?(\d+) min", told)
    assert 50 <= 60 * int(hours or 0) + int(minutes) < 70  # five steps, and the checks after them
