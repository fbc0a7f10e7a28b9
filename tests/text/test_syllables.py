import pytest

from voiceclone_cli.text.syllables import syllables_in
from voiceclone_cli.tts.kokoro.text import phonemize


@pytest.mark.parametrize(
    ("phonemes", "count"),
    [
        ("", 0),
        ("…?", 0),
        ("stɹˈɛŋθs", 1),
        ("ʧˈɜɹʧ", 1),
        ("nˈYzi", 2),
        ("lˈɪTəl", 2),
        ("bˈʌʔn", 2),
        ("tɹˈIɪŋ", 2),
        ("ɹˈiəli", 2),
        ("Idˈiə", 3),
        ("pˈiəɹɪəd", 3),
        ("hˈæpiəɹ", 3),
        ("wˈɔntᵻd", 2),
    ],
)
def test_words(phonemes, count):
    assert syllables_in(phonemes) == count


def test_a_sentence():
    sentence = "The morning train was late, so we shared a pot of coffee."
    assert syllables_in(phonemize(sentence, "en")) == 14
