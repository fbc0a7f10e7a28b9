"""Fixtures that give text-to-speech models."""

import hashlib
import json
from pathlib import Path

import pytest
import safetensors.numpy

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.checks.miniatures.kokoro import build_tiny_kokoro
from voiceclone_cli.checks.miniatures.supertonic import build_tiny_supertonic
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.speech.models import SpeechModels
from voiceclone_cli.speech.voices import Voices
from voiceclone_cli.store.catalog import locate
from voiceclone_cli.tts.family import open_model
from voiceclone_cli.tts.voice_files import read_voice


def opened(name_or_path, config=None):
    settings = load_config(config)
    return open_model(locate(name_or_path, settings.models), settings)


def released(name):
    """The folder of a model's real weights. Skips the test where they cannot be had."""
    try:
        return locate(name, load_config().models).path
    except InputError:
        raise
    except VoicecloneError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """The folder of a miniature Supertonic 3."""
    return build_tiny_supertonic(tmp_path_factory.mktemp("tiny-supertonic"))


@pytest.fixture(scope="session")
def tiny_kokoro(tmp_path_factory):
    """The folder of a miniature Kokoro."""
    return build_tiny_kokoro(tmp_path_factory.mktemp("tiny-kokoro"))


@pytest.fixture(scope="session")
def kokoro_folder():
    return released("kokoro")


@pytest.fixture(scope="session")
def campplus(shared):
    return shared / "encoders" / "campplus_zh_en_advanced.onnx"


def write_three_files(path, voice):
    """Store a Kokoro voice as earlier releases did."""
    style = voice["style"].astype("<f4").tobytes()
    vectors = {name: voice[name] for name in sorted(voice) if name != "style"}
    of_style = hashlib.sha256(style).hexdigest()
    of_vectors = hashlib.sha256(b"".join(x.tobytes() for x in vectors.values())).hexdigest()
    path.write_bytes(style)
    members = {"sha256": of_style, "adapter": of_vectors if vectors else None, "format": 1}
    Path(f"{path}.json").write_text(json.dumps(voice.metadata | members))
    if vectors:
        header = {"format": 1, "model": "kokoro", "style": of_style, "offsets": of_vectors}
        safetensors.numpy.save_file(vectors, f"{path}.adapter", {"voiceclone": json.dumps(header)})
    return path


def speaker_for(wanted, model=None, config=None):
    return Voices(load_config(config), model).find(wanted)


def model_for_voice(path, config):
    return SpeechModels(config).for_voice(read_voice(path))
