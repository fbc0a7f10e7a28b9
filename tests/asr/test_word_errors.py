import pytest

from voiceclone_cli.asr.word_errors import word_errors


@pytest.mark.parametrize(
    ("heard", "errors"),
    [
        ("dont, STOP the music", 0),
        ("Don't stop music.", 1),
        ("Don't drop the music.", 1),
        ("Don't you stop the music now.", 2),
        ("", 4),
    ],
)
def test_changed_dropped_and_added_words_count_once_each(heard, errors):
    assert word_errors("Don’t stop the music!", heard) == errors


def test_a_hindi_word_is_one_word():
    assert word_errors("मेरी बहन रहती है।", "बहन रहती है") == 1
