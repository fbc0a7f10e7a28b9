import hashlib
import json

import numpy as np
import pytest
import safetensors

from voiceclone_cli.errors import InputError
from voiceclone_cli.tts.kokoro import adapter
from voiceclone_cli.tts.kokoro.voice_file import mean_voice, write_voice
from voiceclone_cli.tts.loading import read_voice

OFFSETS = {"a.fc.bias": np.float32([1, 2, 3]), "b.fc.bias": np.float32([-0.5])}


@pytest.fixture
def path(tmp_path):
    write_voice(tmp_path / "me.bin", mean_voice() | OFFSETS)
    return tmp_path / "me.bin"


def test_it_is_safetensors_that_name_their_version_model_and_style(path):
    assert path.read_bytes() == mean_voice()["style"].tobytes()
    with safetensors.safe_open(f"{path}.adapter", "np") as file:
        header = json.loads(file.metadata()["voiceclone"])
        assert file.get_tensor("a.fc.bias").tolist() == [1, 2, 3]
    style = hashlib.sha256(path.read_bytes()).hexdigest()
    assert (header["format"], header["model"], header["style"]) == (1, "kokoro", style)
    assert read_voice(path).digest == (mean_voice() | OFFSETS).digest


def test_one_left_from_another_voice_is_refused(path):
    path.write_bytes((mean_voice()["style"] + np.float32(0.01)).tobytes())
    with pytest.raises(InputError, match=r"me\.bin\.adapter was fitted for another.*--no-adapter"):
        read_voice(path)


def test_a_cut_or_changed_file_is_refused_or_reads_the_same(path):
    file = path.with_name("me.bin.adapter")
    whole, digest = file.read_bytes(), read_voice(path).digest
    cut = [whole[:length] for length in range(0, len(whole), 7)]
    changed = [whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :] for i in range(len(whole))]
    for content in cut + changed:
        file.write_bytes(content)
        try:
            assert read_voice(path).digest == digest
        except InputError as error:
            assert "me.bin.adapter" in str(error)


def test_a_newer_format_asks_for_an_upgrade(path, monkeypatch):
    monkeypatch.setattr(adapter, "FORMAT", 0)
    with pytest.raises(InputError, match="newer voiceclone"):
        read_voice(path)


def test_a_plain_voice_takes_the_earlier_adapter_away(path):
    write_voice(path, mean_voice())
    assert not path.with_name("me.bin.adapter").exists()


def test_one_for_other_layers_is_not_applied():
    biases = {"a.fc.bias": np.ones(3), "b.fc.bias": np.ones(2)}
    with pytest.raises(InputError, match=r"does not fit m\.onnx.*b\.fc\.bias"):
        adapter.adapted_biases(biases, mean_voice() | OFFSETS, "m.onnx")
