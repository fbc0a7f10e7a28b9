import contextlib
import io
import json
import shutil
import sys
from dataclasses import replace
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np
import pyloudnorm
import pytest
import soundfile

import voiceclone_cli
from tests.support import SAMPLES
from voiceclone_cli.cli.app import main
from voiceclone_cli.speech import voices as resolver
from voiceclone_cli.tts.kokoro.voice_file import mean_voice
from voiceclone_cli.tts.voice_files import write_voice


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
    run = say("Hello ก there.", "--json")
    assert "warning" in run.err
    assert seconds(run) == seconds(say("Hello there.", "--json"))


def test_a_long_text_without_punctuation_is_neither_rushed_nor_cut_off(say):
    words = "the quick brown fox jumps over a lazy dog " * 7  # fills one chunk
    one, six = (seconds(say(words * count, "--json")) for count in (1, 6))
    assert six == pytest.approx(6 * one + 5 * 0.3, rel=0.02)


def test_a_dry_run_shows_a_files_words_and_makes_no_audio(cli, tiny_model, tmp_path):
    (tmp_path / "a.md").write_text("# SQL\n\nIt cost **$4M**.")
    (tmp_path / "words").write_text("SQL = sequel")
    flags = ("--model", tiny_model, "--lexicon", "words", "--lang", "en-US", "--dry-run", "--json")
    words = ["sequel.", "It cost four million dollars."]
    chunks = [{"words": chunk, "phonemes": ""} for chunk in words]
    assert json.loads(cli("say", "--file", "a.md", *flags).out) == {"chunks": chunks}
    assert not (tmp_path / "speech.wav").exists()


@pytest.mark.kokoro
def test_kokoro_speaks_the_voices_own_language_by_default(cli, kokoro_folder, tmp_path):
    write_voice(tmp_path / "me.bin", replace(mean_voice(), metadata={"lang": "es"}))
    (tmp_path / "bf_ann.bin").write_bytes(mean_voice()["style"].tobytes())

    def phonemes(voice, *more):
        flags = ("--model", kokoro_folder, "--presets", tmp_path, "--dry-run", "--json")
        run = cli("say", "No.", "--voice", voice, *flags, *more)
        return json.loads(run.out)["chunks"][0]["phonemes"]

    assert [phonemes(v) for v in ("me", "bf_ann", "me:1,bf_ann:2")] == ["nˈo.", "nˈQ.", "nˈQ."]
    assert phonemes("me", "--lang", "EN-us") == "nˈO."


@pytest.mark.kokoro
def test_kokoro_without_presets_asks_the_hub_only_for_one_that_is_named(
    cli, kokoro_folder, tmp_path, monkeypatch
):
    bare = tmp_path / "bare"
    (bare / "onnx").mkdir(parents=True)
    for file in ("onnx/model.onnx", "tokenizer.json"):
        (bare / file).symlink_to(kokoro_folder / file)
    asked = []
    monkeypatch.setattr(resolver, "fetch_presets", lambda _, names: asked.extend(names))
    run = cli("say", "Hi.", "--model", bare, "--dry-run")
    assert (run.code, run.err.count("average voice"), asked) == (0, 1, [])
    cli("say", "Hi.", "--model", bare, "--dry-run", "--voice", "af_heart")
    assert asked == ["af_heart"]


def test_a_rule_is_a_longer_pause(say):
    plain, ruled = (seconds(say(f"Hi.\n\n{rule}\n\nHi.", "--json")) for rule in ("", "* * *"))
    assert ruled == pytest.approx(plain + 0.9)


@pytest.mark.parametrize("lufs", [-16, -30])
def test_the_whole_file_has_the_loudness_that_is_asked_for(say, tmp_path, lufs):
    text = "Hello there, my old friend. [pause:3s] [voice:F2] It is good to see you.\n\nCome in."
    assert say(text, "--loudness", lufs).code == 0
    samples, rate = soundfile.read(tmp_path / "speech.wav")
    assert pyloudnorm.Meter(rate).integrated_loudness(samples) == pytest.approx(lufs, abs=0.5)
    assert np.abs(samples).max() < 10 ** (-1 / 20)


def test_a_seed_gives_another_take_that_can_be_made_again(say, tmp_path):
    for name, seed in zip("abc", (1, 2, 1), strict=True):
        assert not say("Hello there.", "--seed", seed, "-o", f"{name}.wav").err
    a, b, c = ((tmp_path / f"{name}.wav").read_bytes() for name in "abc")
    assert a == c != b


def test_a_seed_that_changes_nothing_is_told_of(cli, tiny_kokoro):
    run = cli("say", "Hi.", "--model", tiny_kokoro, "--seed", 1, "--dry-run")
    assert "does not change kokoro's speech" in run.err


def test_a_pipe_gets_the_marked_wav_and_nothing_else(tiny_model, tmp_path, capsysbinary):
    for output in (tmp_path / "a.wav", "-"):
        capsysbinary.readouterr()
        with pytest.raises(SystemExit):
            main(["say", "Hello there.", "--model", str(tiny_model), "-o", str(output)])
    with soundfile.SoundFile(io.BytesIO(capsysbinary.readouterr().out)) as piped:
        assert "ynthetic" in piped.comment
        assert np.array_equal(piped.read(), soundfile.read(tmp_path / "a.wav")[0])


def test_opus_is_resampled_to_a_rate_that_it_allows(say, tmp_path):
    length = seconds(say("Hello there.", "-o", "a.opus", "--json"))
    with soundfile.SoundFile(tmp_path / "a.opus") as file:
        assert (file.subtype, file.samplerate) == ("OPUS", 48_000)
        assert file.frames / 48_000 == pytest.approx(length, abs=0.001)
        assert "ynthetic" in file.comment


def test_subtitles_span_the_audio_in_the_users_spelling(say, tmp_path):
    length = seconds(say("It cost $4M.\n\nGo.", "--subtitles", "a.srt", "--json"))
    first, second = (b.split("\n") for b in (tmp_path / "a.srt").read_text().strip().split("\n\n"))
    assert (first[2], second[2]) == ("It cost $4M.", "Go.")
    assert float(second[1][-6:].replace(",", ".")) == pytest.approx(length, abs=0.05)


@pytest.fixture
def sounddevice(monkeypatch):
    """A stand-in for the package, whose device keeps what it is given in `heard`."""

    class OutputStream(contextlib.nullcontext):
        def __init__(self, *_, **__):
            if module.heard is None:
                raise module.PortAudioError("Error querying device -1")
            super().__init__(self)
            self.write = module.heard.append

    module = ModuleType("sounddevice")
    module.__spec__ = ModuleSpec("sounddevice", None)
    module.OutputStream, module.PortAudioError, module.heard = OutputStream, LookupError, []
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    return module


def test_play_sends_all_the_speech_to_the_device_and_writes_no_file(say, sounddevice, tmp_path):
    length = seconds(say("Hello.\n\nThere.", "--play", "--json"))
    assert sum(map(len, sounddevice.heard)) == round(length * 44_100)
    assert not (tmp_path / "speech.wav").exists()


def test_play_without_a_device_is_explained(say, sounddevice, tmp_path):
    sounddevice.heard = None
    run = say("Hello.", "--play", "-o", "a.wav")
    assert run.code == 1
    assert "No audio device" in run.err
    assert not (tmp_path / "a.wav").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((" ",), "empty"),
        (("word " * 30_000,), "limit is 100,000"),
        (("Hi.", "--voice", "M9"), "neither a file nor a preset"),
        (("Hi.", "--voice", "lost.json"), "lost.json is not a file"),
        (("Hi.", "--voice", "other.bin"), "--model kokoro"),
        (("Hi.", "--voice", SAMPLES / "ref.wav"), "voiceclone enroll"),
        (("story.txt",), "voiceclone say --file FILE"),
        (("book.epub",), "voiceclone say --file FILE"),
        (("--file=story.txt", "-o", "link.wav"), "link.wav is also an input"),
        (("Hi.", "--file", "story.txt"), "either the words"),
        (("Hi.", "--subtitles", "a.txt"), ".srt or .vtt"),
        (("Hi.", "--lexicon", "story.txt"), "story.txt, line 1"),
        (("Hi.", "--voice", "M1:60,F2"), "every voice a weight"),
        (("Hi.", "--voice", "M1:-1,F2:2"), "positive"),
        (("Hi.", "-o", "-", "--json"), "standard output"),
        (("Hi.", "--lang", "xx"), "does not speak 'xx'"),
        (("Hi.", "--speed", "0"), "speed"),
        (("Hi.", "--loudness", "16"), "--loudness -16"),
        (("Hi.", "--loudness", "nan"), "from -50 to -12"),
        (("Hi.", "--seed", "-1"), "seed is -1"),
        (("Hi. [voice:M9] Ho.",), "'M9' is neither a file nor a preset"),
        (("Hi. [pause:9999s]",), "at most 300 s"),
        (("--file=book.epub", "--json"), "voiceclone narrate"),
    ],
)
def test_bad_input_is_refused(say, tmp_path, arguments, message):
    write_voice(tmp_path / "other.bin", replace(mean_voice(), metadata={"model": "kokoro"}))
    (tmp_path / "story.txt").write_text("Once.")
    (tmp_path / "book.epub").touch()
    (tmp_path / "link.wav").symlink_to("story.txt")
    run = say(*arguments)
    assert run.code == 2
    assert message in run.err
    assert not (tmp_path / "speech.wav").exists()


def test_several_files_are_read_in_turn(cli, tiny_model, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(f"File {name}")
    run = cli("say", "--file", "a", "--file", "b", "--model", tiny_model, "--dry-run")
    assert run.out.split() == ["File", "a", "File", "b"]


def test_a_dry_run_in_python_writes_nothing(tiny_model, tmp_path):
    result = voiceclone_cli.say("It cost $4.", tmp_path / "a.wav", model=tiny_model, dry_run=True)
    assert result.chunks == [{"words": "It cost four dollars.", "phonemes": ""}]
    assert not list(tmp_path.iterdir())


@pytest.fixture
def both_models(tmp_path, tiny_model):
    """Writes a config with the given defaults. Its Kokoro has presets, but no network."""
    (voices := tmp_path / "kokoro" / "voices").mkdir(parents=True)
    (voices / "af_heart.bin").write_bytes(mean_voice()["style"].tobytes())
    (voices.parent / "tokenizer.json").write_text('{"model": {"vocab": {}}}')
    (voices.parent / "onnx").mkdir()
    (voices.parent / "onnx" / "model.onnx").write_text("absent")
    shutil.copy(tiny_model / "voice_styles" / "F1.json", tmp_path / "theirs.json")

    def write(*defaults):
        (tmp_path / "both.toml").write_text(
            f"enroll.models = {list(defaults)}\nmodels.kokoro.path = 'kokoro'\n"
            f"models.supertonic-3.path = '{tiny_model}'"
        )
        return tmp_path / "both.toml"

    return write


@pytest.mark.parametrize("defaults", [("supertonic-3", "kokoro"), ("kokoro",), ("supertonic-3",)])
def test_a_preset_or_a_voice_finds_its_own_model(both_models, tiny_model, tmp_path, defaults):
    def model(**options):
        return voiceclone_cli.say(
            "Hi.", config=both_models(*defaults), dry_run=True, **options
        ).model

    assert model(voice="af_heart") == model(presets=tmp_path / "kokoro/voices") == "kokoro"
    assert model(voice="F2") == model(voice=tmp_path / "theirs") == "supertonic-3"
    assert model(voice="M1:1,F2:1") == model(presets=tiny_model / "voice_styles") == "supertonic-3"
    assert model() == defaults[0]


def test_a_mistyped_file_name_is_not_spoken(cli):
    run = cli("say", "stroy.txt")
    assert (run.code, "There is no file stroy.txt" in run.err) == (2, True)
