"""`export --for voiceclone`, and what every export keeps to itself."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.models import write_three_files
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.voice_files import read_voice, write_voice

ADAPTED = mean_voice() | {"bias": np.ones(4, np.float32)}


@pytest.fixture
def export(cli):
    return lambda voice, folder, *more: cli(
        "export", voice, "--for", "voiceclone", "-o", folder, *more
    )


@pytest.fixture
def three_files(export, tmp_path):
    metadata = {"model": "kokoro", "lang": "fr", "model_source": str(tmp_path / "private")}
    write_three_files(Path("me.bin"), replace(ADAPTED, metadata=metadata))


def test_three_files_become_one_that_holds_no_path(export, three_files):
    result = json.loads(export("me", "out", "--json").out)
    [file] = Path("out").iterdir()
    assert b"private" not in file.read_bytes()
    voice = read_voice(file.rename("out/renamed.bin"))
    assert (voice.digest, voice.metadata["lang"]) == (ADAPTED.digest, "fr")
    assert (result["adapted"], result["notes"]) == (True, [])


def test_the_adapter_can_be_left_out_and_the_voice_that_was_there_is_kept(export, three_files):
    export("me", "out")
    assert export("me", "out", "--no-adapter").code == 0
    assert list(read_voice(Path("out/me.bin"))) == ["style"]
    assert read_voice(Path("out/me.kept-1.bin")).digest == ADAPTED.digest


def test_in_its_own_folder_a_voice_becomes_one_file_and_loses_nothing(export, three_files):
    assert export("me", ".", "--no-adapter").code == 2
    assert export("me", ".").code == 0
    for companion in Path().glob("me.bin.*"):
        companion.unlink()
    assert export("me", ".", "--no-adapter").code == 2
    assert read_voice(Path("me.bin")).digest == ADAPTED.digest


def test_a_language_that_only_the_name_told_is_stored(export):
    Path("bf_ann.bin").write_bytes(ADAPTED["style"].tobytes())
    export("bf_ann.bin", "out")
    assert read_voice(Path("out/bf_ann.bin")).metadata["lang"] == "en-GB"


@pytest.mark.parametrize("target", ["voiceclone", "supertonic"])
def test_a_supertonic_voice_is_the_same_without_its_path(cli, tiny_model, target):
    document = json.loads((tiny_model / "voice_styles/F1.json").read_text())
    document["metadata"] = {"voiceclone": {"format": 1, "model_source": str(tiny_model)}}
    Path("me.json").write_text(json.dumps(document))
    assert cli("export", "me", "--for", target, "-o", "out").code == 0
    assert tiny_model.name not in Path("out/me.json").read_text()
    assert read_voice(Path("out/me.json")).digest == read_voice(Path("me.json")).digest
    if target == "voiceclone":
        usage = json.loads(cli("export", "me", "--for", target, "-o", "out", "--json").out)["usage"]
        assert cli(*shlex.split(usage)[1:]).code == 0


def test_an_unfinished_voice_is_noted(export):
    write_voice(Path("me.bin"), replace(ADAPTED, metadata={"finished": False}))
    [note] = json.loads(export("me", "out", "--json").out)["notes"]
    assert "--resume" in note
