import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.tts.kokoro.text import phonemize


def lexicon(tmp_path, content):
    (tmp_path / "words.txt").write_bytes(content.encode())
    return Lexicon.read(tmp_path / "words.txt")


def test_a_lexicon_respells_or_gives_phonemes(tmp_path):
    words = lexicon(tmp_path, "# mine\n\nSQL = sequel\nnew york\t/nujˈɔɹk/\nnew = old\nlu = /lu/\n")
    said = words.apply("SQL, not sql: New\nYork renews Lu, [new](/nˈu/).")
    assert phonemize(said, "en") == phonemize("sequel, not sql:", "en") + " nujˈɔɹk ɹənˈuz lu, nˈu."


@pytest.mark.parametrize(
    "line",
    [
        "word",
        "word =",
        "= x",
        "a = /ˈA",
        "a = //",
        "a = /4/",
        "a = ʃə",
        "\x1b[1ma = b",
        "a\tb\tc",
        "a = " + "b" * 200,
    ],
)
def test_a_bad_line_is_named_by_its_number(tmp_path, line):
    with pytest.raises(InputError, match=r"words\.txt, line 3"):
        lexicon(tmp_path, f"a = b\n\n{line}")


def test_a_lexicon_may_come_from_notepad_or_a_spreadsheet(tmp_path):
    words = lexicon(
        tmp_path, '\ufeffC# = see sharp # a language\r\n"Zoe\u0308’s"\t"Zo-ee\'s"\t\r\n'
    )
    assert words.apply("Zoë's C#") == "Zo-ee's see sharp"


def test_the_longest_entry_wins_in_a_large_lexicon():
    words = Lexicon({f"w{i}": "x" for i in range(50_000)} | {"w7 w8": "y"})
    assert words.apply("w7 w8 w7 w80 w7w8 " * 1000) == "y x x w7w8 " * 1000


def test_a_lexicon_cannot_blow_a_text_up():
    with pytest.raises(InputError, match="ten times as long"):
        Lexicon({"a": "b " * 90}).apply("a " * 1000)


LETTERS = st.sampled_from([*"aAé'/[]()=\t\n#\"\\.*ʃˈ4İ\0", " ", " = ", "/ʃə/"])


@given(*[st.lists(LETTERS, max_size=12).map("".join)] * 2)
def test_any_lexicon_is_used_or_refused(tmp_path_factory, content, text):
    try:
        words = lexicon(tmp_path_factory.getbasetemp(), content)
    except InputError as error:
        assert ", line " in str(error)
    else:
        assert words.apply(f"{text} zebra").endswith(" zebra")
