import shutil
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from voiceclone_cli import InputError, Synthesizer, say
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.tts.supertonic.model import Supertonic

TEXT = "Hello there.\n\nA second paragraph follows."


@pytest.fixture(scope="module")
def speaker(tiny_model):
    return Synthesizer(tiny_model, threads=1)


def whole(speaker, *arguments):
    return np.concatenate(list(speaker.stream(*arguments)))


def test_it_streams_what_say_writes(speaker, tiny_model, tmp_path):
    (tmp_path / "float.toml").write_text("audio.bits = 32")
    say(TEXT, tmp_path / "a.wav", voice="F2", model=tiny_model, config=tmp_path / "float.toml")
    written, rate = soundfile.read(tmp_path / "a.wav")
    streamed = whole(speaker, TEXT, "F2")
    assert (streamed.dtype, speaker.sample_rate) == (np.float32, rate)
    np.testing.assert_allclose(written, streamed / max(np.abs(streamed).max(), 1), atol=1e-5)


def test_a_voice_is_a_preset_or_a_file(speaker, tiny_model):
    from_file = whole(speaker, "Hi.", tiny_model / "voice_styles" / "F2.json")
    assert np.array_equal(from_file, whole(speaker, "Hi.", "F2"))
    assert not np.array_equal(from_file, whole(speaker, "Hi."))


def test_a_piece_is_made_only_when_asked_for(speaker):
    heard = []
    speech = speaker.stream(TEXT, progress=lambda *count: heard.append(count))
    assert not heard
    assert next(speech).any()
    assert heard == [(1, 2)]


def test_the_networks_are_read_once(tiny_model, tmp_path):
    copy = shutil.copytree(tiny_model, tmp_path / "copy")
    speaker = Synthesizer(copy, threads=1)
    shutil.rmtree(copy / "onnx")
    assert whole(speaker, "Hi.").any()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"text": " "}, "empty"),
        ({"text": "?!"}, "nothing to speak"),
        ({"voice": "M9"}, "neither a file nor a preset"),
        ({"lang": "xx"}, "does not speak"),
        ({"speed": 9}, "speed"),
    ],
)
def test_bad_input_is_refused_by_the_call(speaker, given, message):
    with pytest.raises(InputError, match=message):
        speaker.stream(**{"text": "Hi."} | given)


def test_threads_get_their_own_words_and_voice(speaker):
    orders = [(f"This is order {n}.", f"{'FM'[n % 2]}{n // 4 + 1}") for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda order: whole(speaker, *order), orders))
    for order, samples in zip(orders, together, strict=True):
        assert np.array_equal(samples, whole(speaker, *order))


def test_say_holds_no_more_of_a_long_text_than_of_a_short_one(tiny_model, tmp_path, monkeypatch):
    """The long text's audio would be 80 MB."""
    monkeypatch.setattr(Supertonic, "synthesize", lambda *_: Sound(np.ones(200_000), 44_100))
    peaks = []
    for paragraphs in (2, 100):
        tracemalloc.start()
        say("Hi.\n\n" * paragraphs, tmp_path / "a.wav", model=tiny_model)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_without_a_model_it_speaks_another_models_voice_at_its_own_rate(tiny_model, tmp_path):
    (tmp_path / "kokoro" / "onnx").mkdir(parents=True)
    (tmp_path / "kokoro" / "onnx" / "model.onnx").write_text("never read")
    (tmp_path / "kokoro" / "tokenizer.json").write_text('{"model": {"vocab": {}}}')
    config = tmp_path / "both.toml"
    config.write_text(f"models.kokoro.path = 'kokoro'\nmodels.supertonic-3.path = '{tiny_model}'")
    either, own = Synthesizer(config=config, preload=False), Synthesizer(tiny_model)
    assert either.sample_rate == 24_000
    expected = Sound(whole(own, "Hi.", "F2"), own.sample_rate).at(24_000).samples
    np.testing.assert_allclose(whole(either, "Hi.", "F2"), expected, atol=1e-5)
