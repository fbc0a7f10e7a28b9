import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
import safetensors

from voiceclone_cli.errors import InputError
from voiceclone_cli.tts.kokoro import adapter
from voiceclone_cli.tts.kokoro.voice_file import mean_voice, write_voice
from voiceclone_cli.tts.loading import read_voice
from voiceclone_cli.tts.voice import Voice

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


def test_a_missing_one_is_told_of(path, caplog):
    path.with_name("me.bin.adapter").unlink()
    assert list(read_voice(path)) == ["style"]
    assert "me.bin.adapter is missing" in caplog.text


@pytest.mark.parametrize("same_style", [False, True])
@pytest.mark.parametrize("new_offsets", [{}, {"a.fc.bias": np.float32([7])}])
@pytest.mark.parametrize("old_offsets", [{}, OFFSETS])
def test_at_every_moment_of_a_write_the_set_is_old_or_new_or_said_to_be_mixed(
    tmp_path, monkeypatch, caplog, old_offsets, new_offsets, same_style
):
    style = mean_voice()["style"]
    old = Voice("kokoro", {"style": style} | old_offsets, {"seed": 1})
    new = Voice("kokoro", {"style": style * (1 if same_style else 2)} | new_offsets, {"seed": 2})
    write_voice(path := tmp_path / "me.bin", old)
    rename, seen = Path.replace, []

    def rename_and_look(scratch, target):
        rename(scratch, target)
        caplog.clear()
        try:
            voice = read_voice(path)
            seen.append(caplog.text or (voice.digest, voice.metadata["seed"]))
        except InputError as error:
            seen.append(str(error))

    monkeypatch.setattr(Path, "replace", rename_and_look)
    write_voice(path, new)
    assert len(seen) >= 2
    assert all(found in [(old.digest, 1), (new.digest, 2)] or "me.bin." in found for found in seen)
    assert read_voice(path).digest == new.digest
