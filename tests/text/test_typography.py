import pytest

from voiceclone_cli.text.typography import plain, without_thinking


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


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("<think>A greeting is wanted.</think> Hello there.", "Hello there."),
        ("<THINKING>\nOne.\n\n```\nTwo.\n</THINKING>\n\nHello.", "Hello."),
        ("Yes.<think>a<reflection>b</reflection>c</think>No.<think></think>", "Yes. No. "),
        ("The start tag was in the prompt.\n</think>\n\nHello.", "Hello."),
        ("<think>\nThe reply was cut sh", ""),
    ],
)
def test_a_models_reasoning_is_left_out_with_a_notice(reply, words, caplog):
    assert without_thinking(reply) == words
    assert "reasoning" in caplog.text


@pytest.mark.parametrize(
    "text",
    ["Use `<think>` and `</think>`.", "A <think> tag opens it.", "It ends at </think> as a rule."],
)
def test_a_tag_that_is_talked_about_takes_no_words_with_it(text, caplog):
    assert without_thinking(text) == text
    assert not caplog.records


IS_WORD = {
    "citizens",
    "temperature",
    "into",
    "pre",
    "was",
    "well",
    "long",
    "term",
    "man",
    "or",
    "manor",
}.__contains__


@pytest.mark.parametrize("is_word", [IS_WORD, None])
def test_a_word_is_mended_where_the_lines_end_became_a_space(is_word):
    assert plain("citi- zens, tem- perature", is_word) == "citizens, temperature"


@pytest.mark.parametrize("is_word", [IS_WORD, None])
@pytest.mark.parametrize(
    "text",
    ["pre- and post-war", "two- to three-year", "man- or woman-made", "It was- well, I- I know"],
)
def test_a_hyphen_that_waits_or_is_a_dash_stays(text, is_word):
    assert plain(text, is_word) == text


def test_the_hyphens_around_an_aside_stay():
    assert plain("Hola -dijo ella- mientras leía") == "Hola -dijo ella- mientras leía"
