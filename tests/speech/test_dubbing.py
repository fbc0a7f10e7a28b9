import json

import numpy as np
import pytest
import soundfile

from voiceclone_cli import InputError, Synthesizer, say
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.speech.dubbing import FASTEST_CLEAR
from voiceclone_cli.tts.supertonic.model import Supertonic

RATE = 44_100


@pytest.fixture(autouse=True)
def _a_second_a_word(monkeypatch):
    """A tone between two silences, as long as Kokoro's."""

    def synthesize(_, chunk, voice, speed):
        times = np.arange(round(len(chunk.text.split()) * RATE / (speed or 1))) / RATE
        return Sound(np.pad(np.sin(2 * np.pi * 200 * times) / 2, round(0.4 * RATE)), RATE)

    monkeypatch.setattr(Supertonic, "synthesize", synthesize)


def subtitles(*cues):
    """Each is shown for two seconds."""
    times = "00:00:{:06.3f} --> 00:00:{:06.3f}".format
    return "".join(f"1\n{times(at, at + 2)}\n{words}\n\n" for at, words in cues)


def spans(samples):
    """When each tone begins and ends, in one flat list of seconds."""
    loud = np.flatnonzero(np.abs(samples) > 0.1) / RATE
    gaps = np.flatnonzero(np.diff(loud) > 0.02)
    return sorted([loud[0], *loud[gaps], *loud[gaps + 1], loud[-1]])


@pytest.fixture
def dub(tiny_model, tmp_path):
    def run(*cues, **options):
        (tmp_path / "a.srt").write_text(subtitles(*cues))
        result = say(
            file=tmp_path / "a.srt", output=tmp_path / "a.wav", model=tiny_model, **options
        )
        return spans(soundfile.read(result.output)[0]), result

    return run


def test_each_cue_starts_at_its_time_and_a_long_one_uses_the_gap(dub):
    heard, result = dub((0, "One."), (3.5, "One two three four."), (40, "One."))
    assert heard == pytest.approx([0, 1, 3.5, 7.5, 40, 41], abs=0.05)
    assert (result.seconds, result.overruns) == (pytest.approx(42, abs=0.001), [])


def test_a_cue_is_hurried_only_as_far_as_it_must_be(dub):
    heard, result = dub((1, "One two three four."), (4.5, "One."))
    assert heard == pytest.approx([1, 4.4, 4.5, 5.5], abs=0.05)
    assert not result.overruns


@pytest.mark.parametrize("speed", [None, 1.25])
def test_an_overrun_is_listed_and_later_cues_catch_up(dub, caplog, speed):
    heard, result = dub((1, "a b c d e f"), (3, "One."), (9, "One."), speed=speed)
    end = 1 + 6 / FASTEST_CLEAR
    assert [*heard[:3], heard[4]] == pytest.approx([1, end, end + 0.05, 9], abs=0.06)
    (overrun,) = result.overruns
    assert (overrun.start, overrun.words) == (1, "a b c d e f")
    assert overrun.seconds == pytest.approx(end - 3, abs=0.1)
    assert "The cue at 0:00:01 overruns" in caplog.text


def test_marks_act_within_a_cue_and_never_move_one(dub):
    heard, _ = dub((1, "One. [pause:1s] [voice:F2] Two. [pause:9s]"), (6, "[music]"), (7, "One."))
    assert heard == pytest.approx([1, 2, 3.1, 4.1, 7, 8], abs=0.05)


def test_a_synthesizer_dubs_the_text_of_subtitles(tiny_model):
    speech = Synthesizer(tiny_model, preload=False).stream(subtitles((2, "One."), (5, "One.")))
    assert spans(np.concatenate(list(speech))) == pytest.approx([2, 3, 5, 6], abs=0.05)


def test_the_commands_json_lists_the_overruns(cli, tiny_model, tmp_path):
    (tmp_path / "a.srt").write_text(subtitles((1, "a b c d e f"), (2, "One.")))
    run = cli("say", "--file", "a.srt", "--model", tiny_model, "--json")
    assert [cue["start"] for cue in json.loads(run.out)["overruns"]] == [1]


def test_subtitles_are_spoken_alone(tmp_path):
    (tmp_path / "a.srt").write_text(subtitles((1, "One.")))
    with pytest.raises(InputError, match="Speak it alone"):
        say(file=[tmp_path / "a.srt"] * 2)
