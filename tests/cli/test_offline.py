"""Once the models are cached, no command needs the hub."""

import json

import pytest

from tests.hub_server import local_hub
from tests.support import SAMPLES
from voiceclone_cli.config import settings as config
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.store.manifests import manifest_of


@pytest.fixture
def hub(tmp_path, monkeypatch, tiny_model):
    """It serves a miniature as the default model."""
    with local_hub(tmp_path, monkeypatch) as server:
        source = load_config().models["supertonic-3"]
        for file in manifest_of(source).preset_files:  # the miniature has only four of the ten
            server.put(source, file, (tiny_model / "voice_styles/F2.json").read_bytes())
        for path in filter(lambda path: path.is_file(), tiny_model.rglob("*")):
            server.put(source, path.relative_to(tiny_model).as_posix(), path.read_bytes())
        (tmp_path / "own.toml").write_text("[enroll]\nmodels = ['supertonic-3']\ntranscriber = ''")
        monkeypatch.setattr(config, "user_config_path", lambda: tmp_path / "own.toml")
        yield server


def test_the_commands_ask_the_hub_nothing(cli, hub):
    assert cli("models", "download", "supertonic-3").code == 0
    hub.requests.clear()
    hub.status = 503
    for command in (
        ("enroll", SAMPLES / "ref.wav", "--speaker-encoder", "spectral", "--steps", 1),
        ("say", "Hello.", "--voice", "ref"),
        ("analyze", "speech.wav"),
        ("vocode", "mel.npy", "--f0", "f0.npy"),
        ("models", "list"),
    ):
        run = cli(*command)
        assert run.code == 0, run.err
    assert not hub.requests


def test_say_never_changes_voice_in_silence_for_a_preset_that_was_refused(cli, hub):
    held_back = {path: hub.files.pop(path) for path in [*hub.files] if path.endswith("M1.json")}
    assert "missing presets: M1" in cli("models", "download", "supertonic-3").out
    assert "M1 could not be downloaded" in cli("say", "Hello.").err
    hub.files |= held_back
    cli("models", "download", "supertonic-3")
    run = cli("say", "Hello.", "--json")
    assert (json.loads(run.out)["voice"], "warning" in run.err) == ("M1", False)
