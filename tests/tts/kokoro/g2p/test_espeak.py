"""On Windows, espeak exits the process if the path of its data is not ASCII."""

import shutil
import tempfile

import espeakng_loader
import pytest
from phonemizer.backend.espeak.api import EspeakAPI

from voiceclone_cli.base.errors import VoicecloneError
from voiceclone_cli.tts.kokoro.g2p import espeak


@pytest.fixture
def under_an_accented_name(tmp_path, monkeypatch):
    """The package and the temporary folder are both in José's home, as on Windows."""
    home, start = tmp_path / "José", EspeakAPI.__init__
    data = shutil.copytree(espeakng_loader.get_data_path(), home / "espeak-ng-data")

    def start_as_on_windows(self, library, data_path):
        assert str(data_path).isascii(), "espeak would exit"
        start(self, library, data_path)

    monkeypatch.setattr(EspeakAPI, "__init__", start_as_on_windows)
    monkeypatch.setattr(espeakng_loader, "get_data_path", lambda: str(data))
    monkeypatch.setattr(tempfile, "tempdir", str(home))
    monkeypatch.setattr(espeak, "_backend", espeak._backend.__wrapped__)  # without its cache
    espeak._ipa.cache_clear()
    monkeypatch.delenv("PUBLIC", raising=False)


def test_it_speaks_from_an_accented_folder(under_an_accented_name, tmp_path, monkeypatch):
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path))
    assert espeak.pronounce("hola", "es") == "ˈola"


def test_with_no_plain_folder_the_cause_is_named(under_an_accented_name, tmp_path, monkeypatch):
    monkeypatch.setenv("PROGRAMDATA", str(tmp_path / "missing"))
    with pytest.raises(VoicecloneError, match=r"José.*outside A to Z"):
        espeak.pronounce("hola", "es")
