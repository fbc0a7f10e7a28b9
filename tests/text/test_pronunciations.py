import pytest

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.tts.kokoro.text import chunks, phonemize


def test_a_marked_word_is_said_once_by_its_phonemes():
    (prompt,) = chunks("Ask Dr. [Siobhan](/ʃəvˈɔn/)'s [R2](/ˈɑɹtu/).", "en")
    assert prompt.text == "Ask Doctor Siobhan's R2."
    assert prompt.phonemes == "ˈæsk dˈɑktəɹ ʃəvˈɔnz ˈɑɹtu."
    assert phonemize("Hola, [Jo](/dʒˈoʊ/).", "es") == "ˈola, ʤˈO."


def test_a_letter_that_is_no_phoneme_is_refused():
    with pytest.raises(InputError, match="'é' is not a phoneme"):
        phonemize("[x](/ʃé/)", "en")
