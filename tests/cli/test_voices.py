import json
import shutil
from dataclasses import replace

import numpy as np

from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.voice_files import read_voice, write_voice


def test_it_lists_files_then_presets_and_skips_the_rest(cli, tmp_path, tiny_model):
    voice = mean_voice()
    adapted = voice | {"bias": np.ones(4, np.float32)}
    write_voice(tmp_path / "me.bin", replace(adapted, metadata={"model": "kokoro", "lang": "fr"}))
    np.savez(tmp_path / "pack.npz", bf_ann=voice["style"], ef_bo=voice["style"])
    shutil.copy(tiny_model / "voice_styles" / "F1.json", tmp_path / "theirs.json")
    (tmp_path / "notes.json").write_text("{}")
    (tmp_path / "cut.bin").write_bytes(b"half a voice")

    run = cli("voices", "--model", tiny_model, "--json")
    listed = [tuple(each.values())[:5] for each in json.loads(run.out)["voices"]]
    assert listed[:5] == [
        ("me", "kokoro", "fr", True, str(tmp_path / "me.bin")),
        ("bf_ann", "kokoro", "en-GB", False, str(tmp_path / "pack.npz")),
        ("ef_bo", "kokoro", "es", False, str(tmp_path / "pack.npz")),
        ("theirs", "supertonic-3", "en", False, str(tmp_path / "theirs.json")),
        ("M1", "supertonic-3", "en", False, None),
    ]
    assert run.err.count("warning") == 1
    assert "cut.bin" in run.err
    table = cli("voices", tmp_path, "--model", tiny_model).out.splitlines()
    assert table[1].split() == ["me", "kokoro", "fr", "yes", "me.bin"]


def test_a_missing_folder_is_refused(cli, tiny_model):
    run = cli("voices", "lost", "--model", tiny_model)
    assert (run.code, "lost cannot be read" in run.err) == (2, True)


def test_presets_can_be_named_and_two_files_of_one_name_are_told_apart(cli, tmp_path, tiny_model):
    (presets := tmp_path / "presets").mkdir()
    shutil.copy(tiny_model / "voice_styles" / "F1.json", presets / "ann.json")
    shutil.copy(presets / "ann.json", tmp_path / "ref.json")
    write_voice(tmp_path / "ref.bin", mean_voice())
    run = cli("voices", "--model", tiny_model, "--presets", presets, "--threads", 1, "--json")
    assert [v["name"] for v in json.loads(run.out)["voices"]] == ["ref.bin", "ref.json", "ann"]
    run = cli("say", "Hi.", "--voice", "ref", "--model", tiny_model)
    assert (run.code, "ref.json" in run.err, "ref.bin" in run.err) == (2, True, True)


def test_an_unfinished_voice_is_marked_with_the_command_that_finishes_it(cli, tmp_path, tiny_model):
    preset = read_voice(tiny_model / "voice_styles" / "F1.json")
    write_voice(tmp_path / "me.json", replace(preset, metadata={"finished": False}))
    assert "me.json (unfinished)" in cli("voices", "--model", tiny_model).out
    for command in (("voices",), ("say", "Hi.", "--voice", "me")):
        assert "me.json --resume" in cli(*command, "--model", tiny_model).err
