import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.text.markdown import read_markdown


def read_aloud(text):
    """The paragraphs of each section, joined."""
    blocks = ("\f" * block.after_break + block.text for block in read_markdown(text))
    return [section.strip() for section in "\n\n".join(blocks).split("\f") if section.strip()]


@pytest.mark.parametrize(
    ("markdown", "sections"),
    [
        ("Please **stop** _here_, `now`.", ["Please stop here, now."]),
        ("\x1b[1;32mDone\x1b[0m.", ["Done."]),
        ("# Title\nText", ["Title.\n\nText"]),
        ("**Step 1**\nMix.\n**Very**\nwell.", ["Step 1.\n\nMix.\nVery\nwell."]),
        ("• eggs\n• ham", ["eggs.\n\nham."]),
        ("<table><thead><tr><th>Name</th></tr></thead></table>", ["Name."]),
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
    ("opens", "closes"), [("> ", ""), ("- ", ""), ("*a ", " a*"), ("![a ", "](b.png)")]
)
def test_nesting_is_read_whole_or_refused(opens, closes):
    assert "word" in read_aloud(f"{opens * 15}word{closes * 15}")[0]
    with pytest.raises(InputError, match="nested more than 40"):
        read_aloud(f"{opens * 42}word{closes * 42}")


MARKS = [
    *"*_#>-+|[]()!<&~\\=:`",
    "**",
    "~~~",
    "1.",
    "---",
    " ",
    " ",
    "\n",
    "\n\n",
    "\t",
    "\0",
    "\r",
]


@given(st.lists(st.lists(st.sampled_from(MARKS), max_size=4).map("".join), min_size=3, max_size=3))
def test_no_stray_mark_swallows_a_sentence(marks):
    text = "{} We left early. {} It was cold. {}".format(*marks)
    if not any(hides in text for hides in ("```", "<!--")):
        words = " ".join(read_aloud(text))
        assert "We left early." in words
        assert "It was cold." in words


@pytest.mark.parametrize("mark", ["~~~", "~~~~~~~~", "```", "~ ~ ~", "~", "= = =", "  ~~~ "])
@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_scene_break_is_a_pause_and_swallows_nothing(mark, count, caplog):
    scenes = ["She left.", "Chapter two.", "He came (late).", "The end."][:count]
    assert read_aloud(f"\n\n{mark}\n\n".join(scenes)) == scenes
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "sections"),
    [
        ("One.\n~~~\nTwo.\n~~~\nThree.", ["One.", "Two.", "Three."]),
        ("~~~ Part One ~~~\nShe left.\n~~~", ["Part One\n\nShe left."]),
        ("One.\n```\nTwo.", ["One.", "Two."]),
        ("> ```\n> One.\n\nTwo.", ["One.\n\nTwo."]),
        ("~~~\n\nOne.\n\n~~~python\nimport x\n~~~\nTwo.", ["One.\n\nTwo."]),
        ("One.\n~~~\nprint(1)\n~~~\nTwo.", ["One.\n\nTwo."]),
        ("- One.\n  ````md\n  ```\n  ````\n- Two.", ["One.\n\nTwo."]),
        ("The answer is [42](https://x.org).", ["The answer is 42."]),
        ("Issue [42](https://x.org) is shut.[1](https://x.org)", ["Issue 42 is shut."]),
        ("It fell [[1]](https://x.org).[2, 3]", ["It fell."]),
        ("> [Ann]: yes/no", ["[Ann]: yes/no"]),
        ("[Date]: 12/03/2026\n\nOn [Date].", ["[Date]: 12/03/2026\n\nOn [Date]."]),
        ("See [it].\n\n[it]: notes/it.md", ["See it."]),
        ("Hi.\n\n[//]: # (unseen)\n[old]: https://x.org", ["Hi."]),
        ("Use `<style>` on `xs[1]`, then `</style>`.", ["Use <style> on xs[1], then </style>."]),
        ("| a |\n|---|\n| b | **c** |", ["a.\n\nb, c."]),
        ("---\nAnn: Hello.\n---\nShe left.", ["Ann: Hello.\n\nShe left."]),
        ("One.\n\n\tTwo.\n\n        Three.", ["One.\n\nTwo.\n\nThree."]),
    ],
)
def test_no_prose_is_dropped(text, sections):
    assert read_aloud(text) == sections


@pytest.mark.parametrize(
    "text",
    [
        "Set it to [1, 2, 3].",
        "The primes [2, 3, 5] and the range [10-20].",
        "The answer is [42], so press [1].",
        "x = [7], or a[1], or items[0]",
        "[1] Smith, 1999.",
        "[Note]: 10:30",
        "Add [2] eggs. Take bus [42] home.",
        "[Site]: example.com",
        "[He sighs](softly)",
        "[x] marks the spot.",
    ],
)
def test_brackets_that_are_no_markup_are_read(text):
    assert read_aloud(text) == [text]


def test_html_tags_divide_a_paragraph_into_blocks():
    blocks = read_markdown("<h1>Top</h1><p class='a'>One</p><p>Two `<p>`</p><hr><li>Three</li>Four")
    assert [block[:3] for block in blocks] == [
        ("Top.", "heading", False),
        ("One", "paragraph", False),
        ("Two <p>", "paragraph", False),
        ("Three.", "paragraph", True),
        ("Four", "paragraph", False),
    ]


def test_a_language_models_reasoning_is_not_read():
    blocks = read_markdown("<think>\n# Plan\n\n```\nA greeting.\n</think> Hello there.")
    assert [block.text for block in blocks] == ["Hello there."]


def test_a_script_tag_that_is_talked_about_hides_no_words():
    text = "Open with the <script> tag, and close with </script> at the end."
    assert [block.text for block in read_markdown(text)] == [text]
