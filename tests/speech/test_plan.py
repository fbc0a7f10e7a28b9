import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.models import speaker_for
from voiceclone_cli import InputError
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.speech.plan import plan
from voiceclone_cli.speech.render import Timeline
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


def test_a_marked_pause_replaces_the_usual_one(planned):
    utterances = planned("[pause:1s] In. [pause:2s]\n\n***\n\n<break/> Out.\n\nOn. [pause:3s]")
    assert [(u.pause_before, u.chunk.text, u.pause_after) for u in utterances] == [
        (1, "In.", 0),
        (2.5, "Out.", 0),
        (0.25, "On.", 3),
    ]


@pytest.mark.parametrize("seconds", [0.2, 25])
def test_a_marked_pause_is_all_the_silence_between_the_words(planned, rng, seconds):
    word = Sound(np.pad(rng.uniform(0.5, 1, 4000) * (-1) ** np.arange(4000), 3200), 8000)
    rendered = ((utterance, word) for utterance in planned(f"In. [pause:{seconds}s] Out."))
    samples = np.concatenate(list(Timeline(8000).follow(rendered)))
    assert 0 <= np.diff(np.flatnonzero(samples)).max() / 8000 - seconds < 0.1


def test_a_voice_lasts_until_the_next_mark(planned, tiny_model):
    utterances = planned(
        "One. [voice:M2] Two.\n\nThree. [voice:default] Four.",
        find_voice=lambda name: speaker_for(name, tiny_model),
    )
    assert [u.speaker.name for u in utterances] == ["F1", "M2", "M2", "F1"]


def test_too_much_silence_is_refused(planned):
    with pytest.raises(InputError, match="add up to 30 s, and the limit is 20 s"):
        planned("Go. [pause:10s]" * 3, most_silence=20)


def test_only_the_first_utterance_loses_its_opening_silence(planned):
    assert [u.trim_start for u in planned("One thing.\n\nAnother thing.")] == [True, False]
