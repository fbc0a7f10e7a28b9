import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from supertonic.core import UnicodeProcessor

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.supertonic.text import MOST_IDS, TextRules, spoken

RELEASES = {1: "v1-text-only", 2: "v2-small", 3: "v3-small"}
ASCII = [point - 32 if 32 <= point < 127 else -1 for point in range(128)]

# Every version knows all that is left of these once they are normalised.
AWKWARD = [
    *("Hi.", "no full stop", "x", "  padded  ", "tab\there", "line\nbreak\r\nagain"),
    *("no\xa0break", "thin\u2009space", "wide\u3000space", "one , two . three ! four ?"),
    *("two  , spaces", "tab\t, comma", "a : b", "it 's", "wait...", "wait…", "what?!"),
    *("trailing comma,", "trailing colon:", "trailing dash -", "(in brackets)", "[square] ones"),
    *('"quoted"', '""doubled""', "''doubled''", "``ticks``", "“curly”", "‘single’", "it’s"),
    *("a ' ' b", "\"'mixed'\"", "en–dash", "em—dash", "snake_case_name", "either/or", "a|b"),
    *("#1 fan", "left←right→", "back\\slash", "© 2024", "love ♥ ♡ ☆ you", "me@example.com"),
    *("@start", "end@", "fruit, e.g., pears", "one, i.e., this", "e.g. no comma", "E.g., capital"),
    *("e.g.,i.e.,", "smile 😀", "🚀 go", "flag 🇫🇷 here", "sun ☀ day ✂", "a😀.", "new 🫠 one"),
    *("ﬁne ﬂour", "Ｗｉｄｅ！", "x² and Ⅷ", "Acme™", "café", "cafe\u0301", "it´s", "$5.50 or £3"),
]
FOREIGN = {
    2: {
        "ko": "안녕하세요, 반갑습니다",
        "es": "¿Qué tal, señor?",
        "fr": "Ça va, Noël ?",
        "pt": "Não",
    },
    3: {"ja": "「がんばって」。", "ru": "Всё хорошо", "ar": "مرحبا بكم", "na": "Hi <laugh> there"},
}


@pytest.fixture(scope="module", params=RELEASES)
def release(request, shared):
    """The version, our rules, and the SDK's ids for a text."""
    version = request.param
    path = shared / "oracles/supertonic" / RELEASES[version] / "onnx/unicode_indexer.json"
    sdk = UnicodeProcessor(str(path))

    def sdk_ids(text, lang):
        return sdk([text], lang if version > 1 else None)[0][0]

    return version, TextRules(json.loads(path.read_text()), version), sdk_ids


def spelled(ids):
    return "".join(chr(index + 32) for index in ids)


def test_ids_equal_the_sdks(release, caplog):
    version, rules, sdk_ids = release
    cases = [("en", text) for text in AWKWARD] + list(FOREIGN.get(version, {}).items())
    for lang, text in cases:
        np.testing.assert_array_equal(rules.ids(text, lang), sdk_ids(text, lang), text, strict=True)
    assert len(AWKWARD) >= 50
    assert not caplog.records


@settings(max_examples=100)
@given(parts=st.lists(st.sampled_from([*AWKWARD, *" ,.'\"`"]), max_size=6))
def test_ids_equal_the_sdks_where_rules_meet(release, parts):
    _, rules, sdk_ids = release
    text = "".join(["a", *parts])
    np.testing.assert_array_equal(rules.ids(text, "en"), sdk_ids(text, "en"))


def test_only_later_versions_tag_the_language():
    assert spelled(TextRules(ASCII, 1).ids("Hi", "en")) == "Hi."
    assert spelled(TextRules(ASCII, 2).ids("Hi", "fr")) == "<fr>Hi.</fr>"


def test_unknown_characters_cost_one_warning(caplog):
    rules = TextRules(ASCII, 1)
    rules.check_text(text := "Señor 好 Li\n\n好\n\nMañana\0", "en")
    chunks = rules.chunks(text, "en")
    assert [spelled(rules.ids(chunk, "en")) for chunk in chunks] == ["Senor Li.", "Manana."]
    (warning,) = caplog.messages
    assert all(name in warning for name in ("好", "U+0303", "U+0000"))


def test_a_typographic_hyphen_still_parts_words():
    assert spelled(TextRules(ASCII, 1).ids("well\u2011known", "en")) == "well-known."


@pytest.mark.parametrize("method", [TextRules.chunks, TextRules.ids])
@pytest.mark.parametrize(
    ("text", "lang", "message"),
    [
        ("Hallo", "de", "'de'.*en, ko, es, pt, fr"),
        *[(text, "en", "nothing to speak") for text in ("", " \n", "😀", "你好!", "...")],
    ],
)
def test_what_cannot_be_spoken_is_refused(method, text, lang, message):
    with pytest.raises(InputError, match=message):
        method(TextRules(ASCII, 2), text, lang)


def test_korean_chunks_are_shorter():
    rules = TextRules(ASCII, 3)
    assert [len(rules.chunks("Ten chars. " * 20, lang)) for lang in ("en", "ko")] == [1, 2]


def test_text_that_grows_when_normalised_still_fits():
    rules = TextRules(list(range(0x10000)), 3)
    text = "ﷺ " * 140
    with pytest.raises(InputError, match="at most 1000"):
        rules.ids(text, "ar")
    chunks = rules.chunks(text, "ar")
    assert " ".join(chunks) == text.strip()
    assert all(len(rules.ids(chunk, "ar")) <= MOST_IDS for chunk in chunks)


@given(text=st.text(st.characters()), repeats=st.integers(1, 40))
def test_every_chunk_of_any_text_has_ids(text, repeats):
    rules = TextRules(ASCII, 3)
    for chunk in rules.chunks("a" + text * repeats, "en"):
        assert rules.ids(chunk, "en").min() >= 0


def test_numbers_are_spelt_out_in_each_language_that_has_rules():
    assert spoken("R$ 2,00", "pt-BR") == ("dois reais", "pt")
    assert spoken("3~5 days", "en") == ("three to five days", "en")
    assert spoken("3~5 Tage", "de") == ("3~5 Tage", "de")
