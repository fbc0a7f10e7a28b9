import json
import shutil
from dataclasses import replace

import numpy as np

from voiceclone_cli.tts.kokoro.voice_file import mean_voice, write_voice


def test_it_lists_files_then_presets_and_skips_the_rest(cli, tmp_path, tiny_model):
    voice = mean_voice()
    adapted = voice | {"bias": np.ones(4, np.float32)}
    write_voice(tmp_path / "me.bin", replace(adapted, metadata={"model": "kokoro", "lang": "fr"}))
    np.savez(tmp_path / "pack.npz", bf_ann=voice["style"], ef_bo=voice["style"])
    shutil.copy(tiny_model / "voice_styles" / "F1.json", tmp_path / "theirs.json")
    (tmp_path / "notes.json").write_text("{}")
    (tmp_path / "cut.bin").write_bytes(b"half a voice")

    run = cli("voices", "--model", tiny_model, "--json")
    listed = [tuple(each.values()) for each in json.loads(run.out)["voices"]]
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
