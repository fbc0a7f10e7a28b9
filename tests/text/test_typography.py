import pytest

from voiceclone_cli.text.typography import plain


@pytest.mark.parametrize(
    ("typeset", "text"),
    [
        ("Check the tem-\nperature first.", "Check the temperature first."),
        ("a well-\r\n  known Anglo-\nSaxon", "a well-known Anglo-Saxon"),
        ("Dr.\xa0Who's ﬁne tem\xadper", "Dr. Who's fine temper"),
        ("one\ntwo -\nthree\n \n1½", "one two - three\n\n1½"),
    ],
)
def test_typesetting_is_undone(typeset, text):
    assert plain(typeset) == text


def test_a_dictionary_tells_a_compound_from_a_broken_word():
    is_word = {"long", "term", "in", "to", "into"}.__contains__
    assert plain("in-\nto long-\nterm", is_word) == "into long-term"
