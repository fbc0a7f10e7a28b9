import pytest

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.kokoro.languages import canonical, preset_language
from voiceclone_cli.tts.kokoro.text import phonemize


def test_a_language_is_known_in_any_case():
    tags = ["en", "en-us", "EN_gb", "Es", "pt-BR"]
    assert list(map(canonical, tags)) == ["en-US", "en-US", "en-GB", "es", "pt"]


@pytest.mark.parametrize(
    ("lang", "message"), [("ja", "Japanese"), ("zh-CN", "Chinese"), ("de", "'de'")]
)
def test_other_languages_are_refused(lang, message):
    with pytest.raises(InputError, match=f"{message}.*en-US, en-GB"):
        canonical(lang)


def test_a_preset_is_named_for_its_language():
    names = ["af_heart", "bm_george", "hf_alpha", "jf_alpha", "peter", "mean"]
    assert list(map(preset_language, names)) == ["en-US", "en-GB", "hi", None, None, None]


@pytest.mark.parametrize(
    ("lang", "text", "phonemes"),
    [
        ("es", "¿Cómo estás? 3,5", "kˈomo estˈas? tɾˈes kˈoma θˈinko"),
        ("fr", "« Bonjour », dit-il.", "“bɔ̃ʒˈuʁ”, dˈitˈil."),
        ("it", "La pizza.", "la pˈiʦːa."),
        ("pt", "Não sei.", "nˌɐ̃ʊ̃ sˈA."),
        ("hi", "नमस्ते।", "nəmˈʌsteː."),
    ],
)
def test_espeak_reads_the_others(lang, text, phonemes, caplog):
    assert phonemize(text, lang) == phonemes
    assert not caplog.records
