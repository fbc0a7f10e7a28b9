"""A third family, which the package knows nothing of."""

import json
import threading
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.server.run import open_server
from voiceclone_cli.store.manifests import Manifest, manifests
from voiceclone_cli.tts.family import Family, families, register
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.voice import Voice


@dataclass
class Beeper:
    """It speaks a tenth of a second of the voice's one note for each word."""

    preset_folder: Path
    files: list
    name = family = "beeper"
    sample_rate = 8000

    def load(self): ...
    def check_voice(self, voice, origin): ...
    def check_text(self, text, lang): ...

    def spoken(self, text, lang):
        return text

    def chunk_size(self, lang):
        return 100

    def chunks(self, text, lang):
        return [Chunk(text, "", lang)]

    def synthesize(self, chunk, voice, speed=None):
        times = np.arange(800 * len(chunk.text.split()), dtype=np.float32) / 8000
        return Sound(np.sin(2 * np.pi * voice["hertz"] * times) / 2, 8000)


def read_beep(path, adapter):
    return {path.stem: Voice("beeper", {"hertz": np.float32(path.read_text().split()[1:])})}


BEEPER = Family(
    manifest=Manifest("beeper", ["beeper.txt"], preset_file="notes/{}.beep", presets=["low"]),
    open=lambda folder, *_: Beeper(folder / "notes", [folder / "beeper.txt"]),
    default_model="beeper",
    licence="MIT",
    voice_suffixes=(".beep",),
    style_tensors=("hertz",),
    recognises=lambda path: path.read_bytes().startswith(b"BEEP "),
    read_voices=read_beep,
    voice_bytes=lambda voice: f"BEEP {voice['hertz'][0]}".encode(),
)


@pytest.fixture
def config(tmp_path):
    (tmp_path / "model" / "notes").mkdir(parents=True)
    (tmp_path / "model" / "beeper.txt").touch()
    (tmp_path / "model" / "notes" / "low.beep").write_text("BEEP 200")
    (tmp_path / "me.beep").write_text("BEEP 600")
    (tmp_path / "config.toml").write_text("models.beeper.path = 'model'")
    register(BEEPER)
    yield tmp_path / "config.toml"
    del families()["beeper"], manifests()["beeper"]


def note_of(samples, rate):
    return round(np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples))


@pytest.mark.parametrize(("voice", "hertz"), [("me", 600), ("low", 200), ("me:1,low:1", 400)])
def test_it_speaks(cli, config, voice, hertz):
    assert cli("say", "Hello there.", "--voice", voice, "--config", config).code == 0
    assert note_of(*soundfile.read("speech.wav")) == hertz


def test_it_is_listed_and_exported_but_not_enrolled(cli, config):
    listed = json.loads(cli("voices", "--config", config, "--json").out)["voices"]
    assert [v["name"] for v in listed if v["model"] == "beeper"] == ["me", "low"]
    cli("export", "me", "--for", "voiceclone", "-o", "out", "--config", config)
    assert Path("out/me.beep").read_text() == "BEEP 600.0"
    assert "no gradients" in cli("gradcheck", "--model", "beeper", "--config", config).err


def test_it_is_served(config, tmp_path):
    server = open_server(tmp_path, port=0, config=config)
    (thread := threading.Thread(target=server.run)).start()
    try:
        body = json.dumps({"input": "Hello there.", "voice": "me", "response_format": "pcm"})
        request = urllib.request.Request(
            f"{server.url}/audio/speech", body.encode(), {"Content-Type": "application/json"}
        )
        content = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()
    finally:
        server.uvicorn.should_exit = True
        thread.join()
    assert note_of(np.frombuffer(content, "<i2"), 24_000) == 600
