import pytest

from voiceclone_cli.base.times import rounded_time


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(20.4, "20 s"), (89, "89 s"), (100, "2 min"), (3590, "1 h 00 min"), (9000, "2 h 30 min")],
)
def test_a_time_is_told_in_round_figures(seconds, words):
    assert rounded_time(seconds) == words
