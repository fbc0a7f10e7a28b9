import shutil

import pytest

from tests.models import model_for_voice
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.store.identify import identify
from voiceclone_cli.tts.kokoro.voice_file import mean_voice


def test_a_release_is_told_by_its_marks_from_either_folder(tiny_model, tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / "tokenizer.json").touch()
    for kind, folder in {"supertonic": tiny_model, "kokoro": tmp_path}.items():
        assert identify(folder) == identify(folder / "onnx") == (kind, folder)


@pytest.mark.parametrize(
    ("file", "kind"),
    [("vocoder.onnx", "supertonic-vocoder"), ("text_encoder.onnx", "tts"), ("tts.json", "nsf")],
)
def test_a_file_is_told_by_its_content(tiny_model, tmp_path, file, kind):
    renamed = shutil.copy(tiny_model / "onnx" / file, tmp_path / "model.ckpt")
    assert identify(renamed) == (kind, renamed)


def test_a_voice_is_told_by_its_content(tiny_model, tmp_path):
    (tmp_path / "kokoro.json").write_bytes(mean_voice()["style"].tobytes())
    shutil.copy(tiny_model / "voice_styles" / "F1.json", tmp_path / "supertonic.bin")
    assert model_for_voice(tmp_path / "kokoro.json", load_config()) == "kokoro"
    assert model_for_voice(tmp_path / "supertonic.bin", load_config()) == "supertonic-3"
