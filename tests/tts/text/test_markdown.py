import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.errors import InputError
from voiceclone_cli.tts.text.markdown import read_aloud


@pytest.mark.parametrize(
    ("markdown", "sections"),
    [
        ("Please **stop** _here_, `now`.", ["Please stop here, now."]),
        ("\x1b[1;32mDone\x1b[0m.", ["Done."]),
        ("# Title\nText", ["Title.\n\nText"]),
        ("**Step 1**\nMix.\n**Very**\nwell.", ["Step 1.\n\nMix.\nVery\nwell."]),
        ("• eggs\n• ham", ["eggs.\n\nham."]),
        ("<table><thead><tr><th>Name</th></tr></thead></table>", ["Name"]),
        ("One\n\n* * *\n\nTwo", ["One", "Two"]),
        ("It fell [1], twice[^a] [2, 3].", ["It fell, twice."]),
        ("- [x] eggs\n- ham!\n  1. cold", ["eggs.\n\nham!\n\n1. cold."]),
        ("| a | b |\n|---|---|\n| 1 | 2 |", ["a, b.\n\n1, 2."]),
        ("> See [the docs](/docs/) and ![a cat](c.png).", ["See the docs and a cat."]),
        ("[Ann]: Hello.\n\nSee [it][a].\n\n[a]: https://a.org", ["[Ann]: Hello.\n\nSee it."]),
        ("---\ntitle: x\n---\n<!-- no -->A<br>b &amp; <b>c</b>", ["A b & c"]),
    ],
)
def test_only_the_words_are_read(markdown, sections):
    assert read_aloud(markdown) == sections


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 is a <big> snake_case_sum",
        "Ask [Siobhan](/ʃəvˈɔn/) or [Lou](/lu/).",
        "tem-\nperature",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert read_aloud(text) == [text]


def test_an_indented_paragraph_is_prose_but_a_fence_is_left_out_with_a_warning(caplog):
    assert read_aloud("    Once.\n\n```py\nx = 1\n```\nTwice.") == ["Once.\n\nTwice."]
    assert "1 block of code" in caplog.text


@pytest.mark.parametrize(
    ("opens", "closes"), [("> ", ""), ("- ", ""), ("*a ", " a*"), ("![a ", "](b)")]
)
def test_nesting_is_read_whole_or_refused(opens, closes):
    assert "word" in read_aloud(f"{opens * 15}word{closes * 15}")[0]
    with pytest.raises(InputError, match="nested more than 40"):
        read_aloud(f"{opens * 42}word{closes * 42}")


MARKS = [*"*_#>-+|[]()!<&~\\=:`", "**", "1.", "---", " ", " ", "\n", "\n\n", "\t", "\0", "\r"]


@given(st.lists(st.lists(st.sampled_from(MARKS), max_size=4).map("".join), min_size=3, max_size=3))
def test_no_stray_mark_swallows_a_sentence(marks):
    text = "{} We left early. {} It was cold. {}".format(*marks)
    if not any(hides in text for hides in ("```", "~~~", "<!--", "|")):
        words = " ".join(read_aloud(text))
        assert "We left early." in words
        assert "It was cold." in words
