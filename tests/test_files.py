import errno
import subprocess
import sys

import pytest

from voiceclone_cli.errors import InputError, VoicecloneError
from voiceclone_cli.files import check_output, replacing, write_bytes


def test_a_full_disk_leaves_the_earlier_file_and_no_scratch(tmp_path):
    path = tmp_path / "voice.json"
    path.write_text("earlier")
    with pytest.raises(VoicecloneError, match="No space left"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_the_scratch_of_a_killed_run_goes_when_its_file_is_next_written(tmp_path):
    dies = (
        "import os, pathlib, sys; from voiceclone_cli.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as scratch: scratch.touch(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", dies, tmp_path / "[a].json"], check=True)
    write_bytes(tmp_path / "b.json", b"")
    assert len(list(tmp_path.glob(".*.part"))) == 1
    write_bytes(tmp_path / "[a].json", b"")
    assert {path.name for path in tmp_path.iterdir()} == {"[a].json", "b.json"}


def test_an_output_may_not_be_an_input_under_another_name(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "ref.wav").touch()
    with pytest.raises(InputError, match="also an input"):
        check_output(tmp_path / "sub" / ".." / "ref.wav", [tmp_path / "ref.wav"])


def test_an_unwritable_place_is_found_beforehand(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        check_output(tmp_path / "file" / "voice.json")
