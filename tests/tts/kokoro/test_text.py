import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.tts.kokoro.g2p import espeak
from voiceclone_cli.tts.kokoro.text import Tokenizer, check_text, chunks, phonemize


@pytest.fixture
def tokenizer(tmp_path):
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps({"model": {"vocab": {"$": 0, ".": 4, "h": 50, "I": 25, "ˈ": 156}}}))
    return Tokenizer(path)


def phoneme_chunks(text, lang):
    check_text(text, lang)
    return [prompt.phonemes for prompt in chunks(text, lang)]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Dr. Smith", "Doctor Smith"),
        ("$1", "1 dollar"),
        ("It is $3.50.", "It is 3 dollars and 50 cents."),
        ("Dr.\xa0Smith", "Doctor Smith"),
        ("tem-\nperature", "temperature"),
        ("£2.00", "2 pounds"),
        ("€2.5 million", "2.5 million euros"),
        ("1,000", "1000"),
        ("1½", "1 ½"),
        ("\N{MINUS SIGN}3", "minus 3"),
        ("it’s a\r\nﬁne cafe\u0301", "it's a fine café"),
        ("'Hello,' she said.", "Hello, she said."),
    ],
)
def test_written_forms_are_read_as_people_say_them(written, spoken):
    assert phonemize(written, "en") == phonemize(spoken, "en")


def test_unknown_characters_cost_one_warning(caplog):
    assert phoneme_chunks("Go 你好\0 home.\n\n😀\n\nGo 😀 home.", "en") == ["ɡˌO hˈOm."] * 2
    (warning,) = caplog.messages
    assert all(name in warning for name in ("你", "😀", "U+0000"))


@pytest.mark.parametrize("word", ["dog", "777777"])
def test_a_long_text_without_punctuation_is_split_and_nothing_is_lost(word, caplog):
    chunks = phoneme_chunks(f"{word} " * 200, "en")
    assert all(len(chunk) <= 300 for chunk in chunks)
    assert " ".join(chunks) == " ".join([phonemize(word, "en")] * 200)
    assert not caplog.records


@given(text=st.text(st.characters()) | st.text(st.characters(max_codepoint=0x17F)))
def test_any_text_gives_chunks_that_fit(text):
    assert all(0 < len(chunk) <= 300 for chunk in phoneme_chunks(f"Go {text}", "en"))


@pytest.mark.parametrize(
    ("text", "lang", "message"),
    [("Hallo", "de", "does not speak"), ("", "en", "nothing to"), ("你好!", "en", "Chinese")],
)
def test_what_cannot_be_spoken_is_refused(text, lang, message):
    with pytest.raises(InputError, match=message):
        phoneme_chunks(text, lang)


def test_a_missing_extra_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "espeakng_loader", None)
    espeak._backend.cache_clear()
    espeak._ipa.cache_clear()
    with pytest.raises(VoicecloneError, match=r'pip install "\.\[kokoro\]"'):
        phonemize("Hola", "es")


def test_ids_have_a_zero_at_each_end_and_skip_what_is_unknown(tokenizer, caplog):
    expected = np.array([0, 50, 156, 25, 4, 0], dtype=np.int64)
    np.testing.assert_array_equal(tokenizer.ids("hˈIʘ."), expected, strict=True)
    assert "ʘ" in caplog.text


def test_ids_are_limited_to_what_a_voice_has_styles_for(tokenizer):
    assert len(tokenizer.ids("h" * 510)) == 512
    with pytest.raises(InputError, match="at most 510"):
        tokenizer.ids("h" * 511)


@pytest.mark.parametrize("content", ["", "{}", '{"model": {"vocab": {"a": "b"}}}'])
def test_a_broken_tokenizer_is_explained(tmp_path, content):
    (tmp_path / "tokenizer.json").write_text(content)
    with pytest.raises(InputError, match="not Kokoro's tokenizer"):
        Tokenizer(tmp_path / "tokenizer.json")


def test_threads_get_their_own_words():
    texts = [f"{word} number {n} is here, " * 8 for n in range(40) for word in ("Red", "Seventy")]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda text: phonemize(text, "en"), texts))
    assert together == [phonemize(text, "en") for text in texts]


@pytest.mark.parametrize("initials", ["ALS", "EMS", "ERS"])
def test_initials_that_spell_a_rare_word_are_spelt(initials):
    assert phonemize(f"It is {initials}.", "en") == phonemize(f"It is {'.'.join(initials)}.", "en")


@pytest.mark.parametrize(("word", "phonemes"), [("NOT", "nˈɑt"), ("BIG", "bˈɪɡ"), ("JIM", "ʤˈɪm")])
def test_a_common_word_in_capitals_is_stressed(word, phonemes):
    assert phonemize(f"It is {word} here", "en").split()[2] == phonemes


def test_a_list_of_initials_is_no_shout():
    assert phonemize("ALS, MS, HIV", "en").startswith("ˌAˌɛlˈɛs,")


def test_the_dictionary_settles_a_stretched_word():
    assert phonemize("my teeeth, the beeeach", "en") == phonemize("my teeth, the beach", "en")


def test_what_normalising_says_is_not_warned_of(caplog):
    check_text("A β-blocker.\n\nIt is 5 ≥ 3.", "en")
    assert not caplog.records
