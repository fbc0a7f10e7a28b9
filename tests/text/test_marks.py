import pytest

from voiceclone_cli import InputError
from voiceclone_cli.text.markdown import read_markdown
from voiceclone_cli.text.marks import Pause, VoiceChange, split_at_marks, without_marks


def parts_of(markdown):
    return [part for block in read_markdown(markdown) for part in split_at_marks(block.text)]


@pytest.mark.parametrize(
    ("mark", "meaning"),
    [
        ("[pause:2s]", Pause(2)),
        ("[Pause: 1,5 s]", Pause(1.5)),
        ("[pause 250ms]", Pause(0.25)),
        ("[pause:2 min]", Pause(120)),
        ("[pause:.5]", Pause(0.5)),
        ("[pause]", Pause(1)),
        ('<break time="1.5s"/>', Pause(1.5)),
        ("<break time='500ms' ></break>", Pause(0.5)),
        ("<break strength=“weak”\ntime=“3s” />", Pause(3)),
        ('<break strength="strong"/>', Pause(1)),
        ("<break/>", Pause(0.5)),
        ("[voice: af_bella]", VoiceChange("af_bella")),
        (r"[Voice:_cast_\*ann*.bin]", VoiceChange(r"_cast_\*ann*.bin")),
        ("[voice:a:60,b:40]", VoiceChange("a:60,b:40")),
        ("[voice:default]", VoiceChange(None)),
    ],
)
def test_a_mark_passes_through_markdown(mark, meaning):
    assert parts_of(f"**In.** {mark} Out.") == ["In.", meaning, "Out."]


@pytest.mark.parametrize(
    "text", ["[Voice: a whisper] Go.", "[pause: she looks up]", "[pauses]", "Press <Break> now."]
)
def test_what_only_resembles_a_mark_is_read(text):
    assert parts_of(text) == [text]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Wait [pause:1s], then go.", ["Wait,", Pause(1), "then go."]),
        ("# Rest [pause:1s]", ["Rest.", Pause(1)]),
        ("- Ready? [pause:1s]", ["Ready?", Pause(1)]),
        ("[voice:ann]: Yes.", [VoiceChange("ann"), "Yes."]),
        ("Add [pause:1s] .5 more", ["Add", Pause(1), ".5 more"]),
        ("<speak>Go<break/></speak>", ["Go", Pause(0.5)]),
        ("Press [pause](https://example.org).", ["Press pause."]),
    ],
)
def test_what_is_around_a_mark_stays_with_its_words(text, parts):
    assert parts_of(text) == parts


@pytest.mark.parametrize(
    "mark", ["[pause:soon]", "[pause: -2s]", "[pause:nan]", '<break time="1e9s"/>', "[pause:301s]"]
)
def test_a_pause_that_cannot_be_made_is_refused(mark):
    with pytest.raises(InputError, match=r"no length of time|at most 300 s"):
        split_at_marks(mark)


def test_without_marks_the_words_stay_apart():
    assert without_marks("In[pause:1s]out. [voice:ann]") == "In out."
