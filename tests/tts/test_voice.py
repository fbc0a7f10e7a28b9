import json
from dataclasses import replace

import numpy as np
import pytest

from tests.models import model_for_voice
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.tts.kokoro import voice_file as kokoro
from voiceclone_cli.tts.supertonic import voice_file as supertonic
from voiceclone_cli.tts.voice import MOST_BYTES, Voice
from voiceclone_cli.tts.voice_files import read_voice, stored_metadata, write_voice

KINDS = {
    "kokoro": ("my voice é.bin", {"style": kokoro.STYLE_SHAPE}),
    "supertonic": ("my voice é.json", supertonic.STYLE_SHAPES),
}


@pytest.fixture(params=KINDS)
def kind(request, tmp_path, rng):
    name, shapes = KINDS[request.param]
    styles = {key: rng.standard_normal(shape, dtype=np.float32) for key, shape in shapes.items()}
    return tmp_path / name, Voice(request.param, styles)


def test_a_voice_and_its_metadata_come_back_exactly(kind):
    path, voice = kind
    metadata = {"model": "some-model", "references": ["声.wav"], "similarity": np.float64(0.5)}
    write_voice(path, replace(voice, metadata=metadata))
    read = read_voice(path)
    read_metadata = read.metadata
    assert read.keys() == voice.keys()
    for name, style in voice.items():
        np.testing.assert_array_equal(read[name], style, strict=True)
    assert read_metadata == metadata | {"format": 1}
    assert stored_metadata(path)["model"] == "some-model"


def test_a_figure_that_is_not_a_number_is_stored_as_null(kind):
    path, voice = kind
    write_voice(path, replace(voice, metadata={"pitch": float("nan")}))
    assert read_voice(path).metadata["pitch"] is None


def test_a_broken_voice_does_not_replace_a_good_one(kind):
    path, voice = kind
    write_voice(path, replace(voice, metadata={"step": 1}))
    with pytest.raises(VoicecloneError, match="not saved"):
        write_voice(path, voice | {name: style * np.nan for name, style in voice.items()})
    assert read_voice(path).metadata["step"] == 1


@pytest.mark.parametrize(
    ("number", "message"), [("2", "newer voiceclone.*Upgrade"), ('"1"', "valid `format`")]
)
def test_an_unknown_format_is_refused(kind, number, message, monkeypatch):
    path, voice = kind
    with monkeypatch.context() as patch:
        patch.setattr("voiceclone_cli.tts.voice.FORMAT", json.loads(number))
        write_voice(path, voice)
    with pytest.raises(InputError, match=message):
        read_voice(path)


@pytest.mark.parametrize(
    ("size", "start", "message"),
    [
        (MOST_BYTES + 1, b"", "too large"),
        (130, b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_files_that_are_no_voice_are_explained(kind, size, start, message):
    path, _ = kind
    path.write_bytes(start.ljust(size))
    with pytest.raises(InputError, match=message):
        read_voice(path)


def test_a_missing_file_or_a_folder_is_explained(kind):
    path, _ = kind
    for wrong in (path, path.parent):
        with pytest.raises(InputError, match="cannot be read"):
            read_voice(wrong)


def test_presets_name_no_model(tmp_path):
    (tmp_path / "ann.bin").write_bytes(kokoro.mean_voice()["style"].tobytes())
    (tmp_path / "F1.json").write_text(json.dumps({"metadata": {"source_file": "F1.wav"}}))
    assert [stored_metadata(tmp_path / name) for name in ("ann.bin", "F1.json", "M1")] == [{}] * 3


def test_a_voice_holds_no_path_and_still_finds_its_model(kind, tmp_path):
    path, voice = kind
    (model := tmp_path / "secret-place").mkdir()
    metadata = {"model": "elsewhere", "model_source": str(model)}
    write_voice(path, replace(voice, metadata=metadata))
    first = path.read_bytes()
    assert b"secret-place" not in first
    assert model_for_voice(path, load_config()) == str(model)
    write_voice(path, replace(voice, metadata=metadata))
    assert path.read_bytes() == first
    model.rmdir()
    assert model_for_voice(path, load_config()).startswith(voice.family)
