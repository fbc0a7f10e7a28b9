import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models import speaker_for
from voiceclone_cli.speech.plan import plan
from voiceclone_cli.text.lexicon import Lexicon
from voiceclone_cli.text.markdown import read_markdown

FILLER = "The rain went on all day, and we stayed in by the fire. "


@pytest.fixture(scope="module")
def planned(tiny_model):
    speaker = speaker_for("F1", tiny_model)
    return lambda text, **more: plan(read_markdown(text), speaker, 0.25, **more)


def test_an_utterance_knows_its_pause_and_its_written_words(planned):
    utterances = planned(
        "# SQL\n\nIt cost **$4M**.\n\n***\n\nGo.", lexicon=Lexicon({"SQL": "sequel"})
    )
    assert [(u.written, u.chunk.text, u.pause_before) for u in utterances] == [
        ("SQL.", "sequel.", 0),
        ("It cost $4M.", "It cost four million dollars.", 0.25),
        ("Go.", "Go.", 1),
    ]


def test_an_edit_changes_only_its_own_paragraph(planned):
    paragraphs = [f"Part {word}. {FILLER * 9}" for word in ("one", "two", "three")]
    before = [u.chunk for u in planned("\n\n".join(paragraphs))]
    for index in range(3):
        edited = [*paragraphs[:index], "Short now.", *paragraphs[index + 1 :]]
        after = [u.chunk for u in planned("\n\n".join(edited))]
        at = [chunk.text for chunk in after].index("Short now.")
        rest = len(after) - at - 1
        assert (before[:at], before[len(before) - rest :]) == (after[:at], after[at + 1 :])


@pytest.mark.parametrize(
    ("opening", "more"),
    [
        (
            "When the rain had stopped at last,",
            " we went out to look at the river and the old mill.",
        ),
        ("We went out to look at the river.", ""),
    ],
)
def test_the_first_paragraph_opens_with_a_clause_or_a_sentence(planned, opening, more):
    title, first, second, *_ = planned(f"# Rain\n\n{opening}{more} {FILLER * 2}")
    assert (title.written, first.written, second.pause_before) == ("Rain.", opening, 0)


PHRASES = [
    "See No. 5 now.",
    "On Jan. 5, 2024 it cost $5 million,",
    "Gen. Lee had 1,999,999 kg",
    "so",
]


@given(st.lists(st.sampled_from([*PHRASES, FILLER.strip()]), min_size=10, max_size=40))
def test_cutting_changes_no_word_and_loses_none(planned, phrases):
    utterances = planned(text := " ".join(phrases))
    assert " ".join(u.written for u in utterances) == text
    whole = utterances[0].speaker.model.spoken(text, "en")
    assert " ".join(u.chunk.text for u in utterances) == whole
