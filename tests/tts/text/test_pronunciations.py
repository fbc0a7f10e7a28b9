import pytest

from voiceclone_cli.errors import InputError
from voiceclone_cli.tts.kokoro.text import phonemize, read_prompts
from voiceclone_cli.tts.text.pronunciations import Lexicon


def lexicon(tmp_path, content):
    (tmp_path / "words.txt").write_text(content)
    return Lexicon.read(tmp_path / "words.txt")


def test_a_marked_word_is_said_once_by_its_phonemes():
    (prompt,) = read_prompts("Ask Dr. [Siobhan](/ʃəvˈɔn/)'s [R2](/ˈɑɹtu/).", "en")
    assert prompt.text == "Ask Doctor Siobhan's R2."
    assert prompt.phonemes == "ˈæsk dˈɑktəɹ ʃəvˈɔnz ˈɑɹtu."
    assert phonemize("Hola, [Jo](/dʒˈoʊ/).", "es") == "ˈola, ʤˈO."


def test_a_lexicon_respells_or_gives_phonemes(tmp_path):
    words = lexicon(tmp_path, "# mine\n\nSQL = sequel\nnew york\t/nujˈɔɹk/\nnew = old\nlu = /lu/\n")
    said = words.apply("SQL, not sql: New\nYork renews Lu, [new](/nˈu/).")
    assert phonemize(said, "en") == phonemize("sequel, not sql:", "en") + " nujˈɔɹk ɹənˈuz lu, nˈu."


@pytest.mark.parametrize(
    "line", ["word", "word =", "= x", "a = /ˈA", "a = //", "a = /4/", "a = ʃə"]
)
def test_a_bad_line_is_named_by_its_number(tmp_path, line):
    with pytest.raises(InputError, match=r"words\.txt, line 3"):
        lexicon(tmp_path, f"a = b\n\n{line}")


def test_a_letter_that_is_no_phoneme_is_refused():
    with pytest.raises(InputError, match="'é' is not a phoneme"):
        phonemize("[x](/ʃé/)", "en")
