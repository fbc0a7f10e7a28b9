import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from tests.models import write_three_files
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.kokoro import three_files
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.voice_files import read_voice, write_voice

OFFSETS = {"a.fc.bias": np.float32([1, 2, 3]), "b.fc.bias": np.float32([-0.5])}
VOICE = replace(mean_voice() | OFFSETS, metadata={"lang": "es"})


@pytest.fixture
def path(tmp_path):
    return write_three_files(tmp_path / "me.bin", VOICE)


@pytest.mark.parametrize("how", ["as it is", "renamed", "copied", "linked from afar"])
def test_the_style_finds_its_adapter_and_language(path, how):
    other = path.with_name("nova.bin")
    if how == "linked from afar":
        (other := path.parent / "far" / "nova.bin").parent.mkdir()
        other.symlink_to(path)
    elif how != "as it is":
        {"renamed": shutil.move, "copied": shutil.copy}[how](path, other)
    voice = read_voice(path if how == "as it is" else other)
    assert (voice.digest, voice.metadata["lang"]) == (VOICE.digest, "es")


def test_a_released_style_that_was_copied_away_alone_is_told_of(shared, tmp_path, caplog):
    shutil.copy(shared / "released/42144af/ref.bin", tmp_path)
    read_voice(shared / "released/42144af/ref.bin"), read_voice(shared / "kokoro-voices/af_sky.bin")
    assert not caplog.text
    read_voice(tmp_path / "ref.bin")
    assert "one file of a voice of three" in caplog.text


def test_an_adapter_left_from_another_voice_is_refused(path):
    path.write_bytes((mean_voice()["style"] + np.float32(0.01)).tobytes())
    with pytest.raises(InputError, match=r"me\.bin\.adapter was fitted for another.*adapter=False"):
        read_voice(path)


def test_a_missing_adapter_is_refused_unless_it_is_not_wanted(path):
    path.with_name("me.bin.adapter").unlink()
    with pytest.raises(InputError, match=r"me\.bin\.adapter is missing.*adapter=False"):
        read_voice(path)
    assert list(read_voice(path, adapter=False)) == ["style"]


def test_a_cut_or_changed_adapter_is_refused_or_reads_the_same(path):
    file = path.with_name("me.bin.adapter")
    whole = file.read_bytes()
    cut = [whole[:length] for length in range(0, len(whole), 7)]
    changed = [whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :] for i in range(len(whole))]
    for content in cut + changed:
        file.write_bytes(content)
        with suppress(InputError):
            assert read_voice(path).digest == VOICE.digest


def test_a_newer_adapter_asks_for_an_upgrade(path, monkeypatch):
    monkeypatch.setattr(three_files, "_FORMAT", 0)
    with pytest.raises(InputError, match="newer voiceclone"):
        read_voice(path)


def test_a_new_voice_takes_away_only_the_companions_of_the_one_that_it_replaces(path):
    path.rename(renamed := path.with_name("nova.bin"))
    write_voice(path, mean_voice())
    assert list(read_voice(path)) == ["style"]
    assert read_voice(renamed).digest == VOICE.digest

    renamed.replace(path)
    write_voice(path, mean_voice())
    assert list(path.parent.iterdir()) == [path]
