import io
import json
import sys
from dataclasses import replace

import pytest
import soundfile

from tests.support import SAMPLES
from voiceclone_cli.tts.kokoro.voice_file import mean_voice, write_voice


@pytest.fixture
def say(cli, tiny_model):
    return lambda text, *more: cli("say", text, "--model", tiny_model, *more)


def seconds(run):
    assert run.code == 0, run.err
    return json.loads(run.out)["seconds"]


def test_it_writes_marked_speech_in_the_default_preset(say, tmp_path):
    assert "as M1" in say("Hello there.").out
    with soundfile.SoundFile(tmp_path / "speech.wav") as file:
        assert (file.samplerate, file.subtype) == (44_100, "PCM_16")
        assert "ynthetic" in file.comment
        assert file.read().std() > 0.01


def test_speed_divides_the_length(say):
    slow, fast = (seconds(say("Hello there.", "--speed", x, "--json")) for x in (0.8, 1.6))
    assert slow == pytest.approx(2 * fast, rel=1e-3)


def test_paragraphs_from_standard_input_are_joined_by_a_pause(say, monkeypatch):
    one = seconds(say("Hello there.", "--json"))
    typed = "\ufeffHello there.\r\n\r\nHello there.\r\n".encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    assert seconds(say("-", "--json")) == pytest.approx(2 * one + 0.3)


def test_an_unknown_character_costs_only_a_warning(say):
    run = say("Hello Ω there.", "--json")
    assert "warning" in run.err
    assert seconds(run) == seconds(say("Hello there.", "--json"))


def test_a_long_text_without_punctuation_is_neither_rushed_nor_cut_off(say):
    words = "the quick brown fox jumps over a lazy dog " * 7  # fills one chunk
    one, six = (seconds(say(words * count, "--json")) for count in (1, 6))
    assert six == pytest.approx(6 * one + 5 * 0.3, rel=0.02)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((" ",), "empty"),
        (("word " * 30_000,), "limit is 100,000"),
        (("Hi.", "--voice", "M9"), "neither a file nor a preset"),
        (("Hi.", "--voice", "lost.json"), "lost.json is not a file"),
        (("Hi.", "--voice", "other.bin"), "--model kokoro"),
        (("Hi.", "--voice", SAMPLES / "ref.wav"), "voiceclone enroll"),
        (("story.txt",), "voiceclone say - < FILE"),
        (("Hi.", "--lang", "xx"), "does not speak 'xx'"),
        (("Hi.", "--speed", "0"), "speed"),
    ],
)
def test_bad_input_is_refused(say, tmp_path, arguments, message):
    write_voice(tmp_path / "other.bin", replace(mean_voice(), metadata={"model": "kokoro"}))
    (tmp_path / "story.txt").write_text("Once.")
    run = say(*arguments)
    assert run.code == 2
    assert message in run.err
    assert not (tmp_path / "speech.wav").exists()
