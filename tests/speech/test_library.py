from voiceclone_cli.config.settings import load_config
from voiceclone_cli.speech.library import Library
from voiceclone_cli.speech.models import SpeechModels
from voiceclone_cli.speech.voices import Voices


def test_the_presets_of_a_first_model_appear_when_it_is_installed(tiny_model, monkeypatch):
    installed = []
    monkeypatch.setattr(SpeechModels, "installed", lambda _: installed)
    library = Library(Voices(load_config()), None)
    assert not library.entries()
    installed.append(tiny_model)
    assert library.find("F1").name == "F1"
