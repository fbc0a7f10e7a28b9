"""`record`, through a stand-in for the sounddevice package."""

import json
import sys
from contextlib import nullcontext
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
from rich.console import Console

from tests.support import SAMPLES
from voiceclone_cli.api.record import record
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.io.writing import is_synthetic
from voiceclone_cli.cli.commands import record as command
from voiceclone_cli.tts.kokoro.text import phonemize
from voiceclone_cli.tts.prompts import passage_for

RATE = 16_000
SPEECH = read_audio(SAMPLES / "ref.wav").at(RATE).samples


@pytest.fixture(autouse=True)
def device(monkeypatch, rng):
    """Its microphone hears `sound`, and then a quiet room for ever."""

    def read(frames):
        block, module.sound = module.sound[:frames], module.sound[frames:]
        block = np.pad(block, (0, frames - len(block))) + rng.normal(0, 3e-4, frames)
        return block.clip(-1, 1).astype(np.float32)[:, None], False

    def query_devices(kind):
        if module.sound is None:
            raise module.PortAudioError("Error querying device -1")
        return {"default_samplerate": float(RATE)}

    module = ModuleType("sounddevice")
    module.__spec__ = ModuleSpec("sounddevice", None)
    module.sound, module.PortAudioError, module.query_devices = SPEECH, LookupError, query_devices
    module.InputStream = lambda **_: nullcontext(SimpleNamespace(read=read))
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    return module


def test_it_records_past_a_hesitation_to_the_last_word(cli, device):
    device.sound = spoken = np.r_[SPEECH[: 3 * RATE], np.zeros(4 * RATE), SPEECH]
    run = cli("record")
    heard = read_audio(Path("recording.wav")).samples
    assert 1 < (len(heard) - len(spoken)) / RATE < 3
    assert np.abs(heard[: len(spoken)] - spoken).max() < 0.002
    assert not is_synthetic(Path("recording.wav"))
    assert Path("recording.txt").read_text().strip() == passage_for("en")
    assert passage_for("en") in " ".join(run.err.split())
    assert "warning" not in run.err
    assert run.out.endswith("voiceclone enroll recording.wav\n")


def test_a_loud_take_shows_on_the_meter_and_gets_enrolls_warning(cli, device, monkeypatch):
    device.sound = 8 * SPEECH
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(command, "stderr", Console(stderr=True, force_terminal=True))
    run = cli("record", "-o", "me.flac", "--json")
    assert "too loud" in run.err
    assert "me.flac: It is clipped" in json.loads(run.out)["warnings"][0]


def test_it_can_be_stopped_and_keeps_what_is_there(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("recording.wav").write_text("an earlier take")
    Path("recording-2.txt").write_text("notes")
    levels = []
    result = record(show=len, meter=levels.append, is_stopped=lambda: len(levels) == 50)
    assert (result.audio.name, result.seconds) == ("recording-2.wav", 5)
    assert Path("recording.wav").read_text() == "an earlier take"
    assert Path("recording-2.kept-1.txt").read_text() == "notes"


def test_an_earlier_take_is_kept_with_its_own_words(cli, device):
    Path("me.kept-1.txt").write_text("notes")
    takes = []
    for words in ("First words.", "Second words."):
        device.sound = SPEECH
        Path("passage.txt").write_text(words)
        run = cli("record", "-o", "me.wav", "--text", "passage.txt")
        takes.append((Path("me.wav").read_bytes(), Path("me.txt").read_bytes()))
    assert (Path("me.kept-2.wav").read_bytes(), Path("me.kept-2.txt").read_bytes()) == takes[0]
    assert [words for _, words in takes] == [b"First words.\n", b"Second words.\n"]
    assert "me.kept-2.wav and me.kept-2.txt" in run.err
    assert Path("me.kept-1.txt").read_text() == "notes"


@pytest.mark.parametrize(
    ("sound", "flags", "code", "message"),
    [
        (None, (), 1, "No microphone can be used"),
        (np.zeros(1), (), 2, "No speech was heard"),
        (SPEECH, ("--lang", "ko"), 2, "--text"),
        (SPEECH, ("-o", "me.txt"), 2, "End it in .wav"),
    ],
)
def test_a_take_that_cannot_be_used_writes_nothing(cli, device, sound, flags, code, message):
    device.sound = sound
    run = cli("record", *flags)
    assert (run.code, message in run.err, [*Path().iterdir()]) == (code, True, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lang", "sounds"),
    [
        ("en-US", "pbtdkɡfvθðszʃʒhʧʤmnŋlɹjw iɪɛæɑɔʊuʌəɜ AIOWY"),
        ("es", "pβtdðkɣfθsxʧmnɲlʎɾrjw aeiou"),
        ("fr", "pbtdkɡfvszʃʒmnlʁjw iyeøɛœaɔouə"),
        ("it", "pbtdkɡfvszʃʧʤʦʣmnɲlʎrw aeɛioɔu"),
        ("pt-BR", "pbtdkɡfvszʃʒʧʤmnɲlɾxjw aɐeɛioɔu"),
        ("hi", "pbtdʈɖcɟkɡʰszʃhmnɳlɾʋ aʌeɛiɪoɔuʊ"),
    ],
)
def test_a_passage_has_its_languages_sounds(lang, sounds):
    assert not set(sounds) - set(phonemize(passage_for(lang), lang))
