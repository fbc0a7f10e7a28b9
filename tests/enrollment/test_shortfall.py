"""What a first run says where the hub has Kokoro, but neither its presets nor CAM++."""

import pytest

from tests.hub_server import local_hub
from voiceclone_cli.config.settings import load_config
from voiceclone_cli.enrollment.models import load_models
from voiceclone_cli.enrollment.options import FitOptions
from voiceclone_cli.store.manifests import manifest_of
from voiceclone_cli.tts.kokoro.voice_file import mean_voice


@pytest.fixture
def hub(tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "voiceclone_cli")
    with local_hub(tmp_path, monkeypatch) as server:
        server.publish(source := load_config().models["kokoro"])
        server.put(source, "tokenizer.json", b'{"model": {"vocab": {"$": 0}}}')
        yield server


def start(caplog, **options):
    """What an enrollment says before its fit, besides downloads and the notice on consent."""
    caplog.clear()
    models = load_models(FitOptions(**options))
    assert models.presets
    models.info.remind_of_consent()
    return [line for line in caplog.messages if not line.startswith(("Downloading", "Copy only"))]


def test_one_message_gives_what_is_missing_its_cost_and_the_remedy(hub, caplog):
    [message] = start(caplog)
    for part in ("average voice", "likeness will be weaker", "models download kokoro campplus"):
        assert part in message
    assert "HTTP" not in message

    hub.requests.clear()
    assert (start(caplog), hub.requests) == ([message], [])


def test_only_what_is_missing_is_mentioned(hub, caplog):
    source = load_config().models["kokoro"]
    for file in manifest_of(source).preset_files:
        hub.put(source, file, mean_voice()["style"].tobytes())
    assert start(caplog, speaker_encoder="spectral") == []
    [message] = start(caplog)
    assert ("models download campplus" in message, "Kokoro" in message) == (True, False)
