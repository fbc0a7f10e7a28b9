from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from tests.support import distance
from voiceclone_cli.errors import InputError, VoicecloneError
from voiceclone_cli.tts.kokoro.voice_file import mean_voice, read_voice, write_voice
from voiceclone_cli.tts.voice import sidecar

CONTENT = mean_voice()["style"].astype("<f4").tobytes()


def test_the_file_is_raw_floats_and_needs_no_metadata(tmp_path):
    path = tmp_path / "voice.bin"
    write_voice(path, replace(mean_voice(), metadata={"model": "kokoro"}))
    assert path.read_bytes() == CONTENT
    (tmp_path / "voice.bin.json").unlink()
    assert read_voice(path).metadata == {}


def test_the_voice_is_kept_when_its_metadata_cannot_be_written(tmp_path):
    path = tmp_path / "voice.bin"
    path.write_bytes(b"earlier")
    sidecar(path).mkdir()
    with pytest.raises(VoicecloneError, match=r"voice\.bin\.json is a folder"):
        write_voice(path, mean_voice())
    assert path.read_bytes() == b"earlier"


def test_the_mean_voice_is_the_mean_of_the_english_presets(shared):
    paths = (shared / "kokoro-voices").glob("[ab]?_*.bin")
    presets = [read_voice(path)["style"] for path in paths]
    assert len(presets) == 28
    assert mean_voice()["style"].dtype == np.float32
    assert distance(mean_voice()["style"], np.mean(presets, axis=0)) < 1e-3


@pytest.mark.parametrize("threads", [1, 2])
def test_the_mean_voice_is_the_same_however_many_threads_blas_has(threads):
    with threadpool_limits(threads):
        assert np.array_equal(mean_voice()["style"].ravel(), np.frombuffer(CONTENT, "<f4"))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "has 0 bytes"), (CONTENT[:-1], "522,239"), (CONTENT[4:] + b"\xff" * 4, "not a finite")],
    ids=["empty", "cut", "nan"],
)
def test_a_malformed_file_is_explained(tmp_path, content, message):
    (tmp_path / "voice.bin").write_bytes(content)
    with pytest.raises(InputError, match=rf"voice\.bin.*{message}"):
        read_voice(tmp_path / "voice.bin")
