from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from threadpoolctl import threadpool_limits

from tests.support import distance
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.kokoro import block
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.voice_files import read_voice, write_voice

CONTENT = mean_voice()["style"].astype("<f4").tobytes()
PLAIN = replace(mean_voice(), metadata={"model": "kokoro", "lang": "es"})
ADAPTED = PLAIN | {"a.fc.bias": np.arange(700, dtype="f4"), "b.fc.bias": np.float32([-0.5])}


@pytest.mark.parametrize("voice", [PLAIN, ADAPTED])
def test_a_voice_is_one_file_that_can_be_renamed_and_that_runtimes_read(tmp_path, voice):
    write_voice(tmp_path / "me.bin", voice)
    [path] = tmp_path.iterdir()
    path = path.rename(tmp_path / "nova")
    assert read_voice(path).digest == voice.digest
    assert read_voice(path).metadata["lang"] == "es"
    assert list(read_voice(path, adapter=False)) == ["style"]
    assert np.fromfile(path, "<f4").reshape(-1, 1, 256)[:510].tobytes() == CONTENT
    assert safetensors.numpy.load(path.read_bytes()[len(CONTENT) :]).keys() == {*voice} - {"style"}


@pytest.mark.parametrize("voice", [PLAIN, ADAPTED])
def test_a_cut_or_changed_file_is_never_another_voice(tmp_path, voice):
    write_voice(path := tmp_path / "me.bin", voice)
    whole = path.read_bytes()
    for length in (*range(511 * 1024, len(whole), 1024), len(whole) - 1, len(CONTENT) + 9):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"me\.bin"):
            read_voice(path)
    for i in (5000, *range(len(CONTENT), len(whole), 13)):
        path.write_bytes(whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :])
        with suppress(InputError):
            read = read_voice(path)
            assert (read.digest, read.metadata["lang"]) == (voice.digest, "es")


def test_a_newer_block_asks_for_an_upgrade(tmp_path, monkeypatch):
    write_voice(tmp_path / "me.bin", ADAPTED)
    monkeypatch.setattr(block, "FORMAT", 0)
    with pytest.raises(InputError, match="newer voiceclone"):
        read_voice(tmp_path / "me.bin")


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
