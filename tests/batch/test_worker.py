"""What travels to a worker and back. The fit is a stand-in, so that no weights are needed."""

import pickle
from concurrent.futures import Future
from types import SimpleNamespace

import cloudpickle
import numpy as np
import pytest

from tests.enrolling import write_clip
from voiceclone_cli.base.events import Events, collecting_warnings
from voiceclone_cli.batch import cluster, worker
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.recordings import text_beside
from voiceclone_cli.enrollment.result import Enrolled, LeftOut, Measures
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.voice_files import read_voice, write_voice

OFFSETS = {"decoder.norm.fc.bias": np.arange(4, dtype=np.float32)}


@pytest.fixture
def texts():
    """What the worker found beside each recording."""
    return []


@pytest.fixture
def enroll(monkeypatch, tmp_path, texts):
    def fit(job, *_):
        assert not any(path.is_relative_to(tmp_path) for path in (*job.recordings, job.output))
        with collecting_warnings() as warnings:
            texts.extend(map(text_beside, job.recordings))
        outputs, measures = Outputs(job.output), Measures(0.5, 100, 4)
        write_voice(outputs.voice, mean_voice() | (OFFSETS if job.adapt else {}))
        outputs.preview.write_bytes(b"preview")
        adapted = {"adapter": outputs.voice, "style_alone": measures} if job.adapt else {}
        left_out = [LeftOut(path, "music", 1, 2) for path in job.recordings[1:]]
        described = (None, "kokoro", "spectral", "", [], 2, 2, *[measures] * 3, [], warnings)
        return Enrolled(outputs.voice, outputs.preview, *described, **adapted, left_out=left_out)

    dask = SimpleNamespace(
        state=SimpleNamespace(tasks={0: None}, nthreads=1), get_current_task=lambda: 0
    )
    monkeypatch.setattr(worker, "get_worker", lambda: dask)
    monkeypatch.setattr(worker, "open_models", lambda options: None)
    monkeypatch.setattr(worker, "run_job", fit)
    client = object.__new__(cluster.Cluster)
    client._own_model = None
    client._client = SimpleNamespace(status="running")

    def sent(value):
        return pickle.loads(cloudpickle.dumps(value))  # as Dask does

    def enroll(*names, adapt=True):
        for name in names:
            write_clip(tmp_path / name)
        job = EnrollOptions([tmp_path / name for name in names], tmp_path / "ann.bin", adapt=adapt)
        request = cluster._pack(job, EnrollOptions([], adapt=adapt, events=Events()))
        response = worker.enroll_on_worker(sent(request))
        (done := Future()).set_result(sent(response))
        return client.collect(Outputs(job.output), done)

    return enroll


def test_each_recording_keeps_its_own_transcript_or_none(enroll, texts, tmp_path):
    (tmp_path / "2.txt").write_text("¿Qué tal?", "utf-8")
    result = enroll("1.wav", "2.flac", "3.wav")
    assert texts == [None, "¿Qué tal?", None]
    assert result.warnings == []


def test_an_adapter_comes_back_in_the_one_file(enroll, tmp_path):
    for name in ("ann.bin", "ann.bin.json", "ann.bin.adapter"):
        (tmp_path / name).write_text('{"format": 1, "adapter": "of a voice of three files"}')
    result = enroll("1.wav")
    assert list(tmp_path.glob("ann.bin*")) == [result.adapter] == [result.voice]
    voice = read_voice(result.voice)
    assert all(np.array_equal(voice[name], offset) for name, offset in OFFSETS.items())
    assert enroll("1.wav", adapt=False).adapter is None


def test_what_is_left_out_has_the_clients_names(enroll, tmp_path):
    assert enroll("1.wav", "2.flac").left_out == [LeftOut(tmp_path / "2.flac", "music", 1, 2)]
