import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.speech.subtitles import Cue, time_cues, write_subtitles
from voiceclone_cli.text.english.normalise import normalise


def test_cues_begin_and_end_where_the_sound_does(rng):
    """By their letters, the two sentences would be equally long."""
    spans = [(0.3, 0), (1.2, 1), (0.3, 0), (0.4, 1), (0.04, 0), (0.4, 1), (0.5, 0)]
    samples = np.concatenate([on * rng.standard_normal(round(s * 8000)) for s, on in spans])
    cues = time_cues("One is here. Two is here.", Sound(samples, 8000), 10, str)
    assert [cue.words for cue in cues] == ["One is here.", "Two is here."]
    times = [time for cue in cues for time in (cue.start, cue.end)]
    assert times == pytest.approx([10.3, 11.5, 11.8, 12.64], abs=0.011)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", "1\n00:00:00,500 --> 01:01:01,250\n<\u2060i> --\u2060> &\n\n"),
        ("a.vtt", "WEBVTT\n\n1\n00:00:00.500 --> 01:01:01.250\n&lt;i&gt; --&gt; &amp;\n\n"),
    ],
)
def test_the_words_stay_text_in_both_formats(tmp_path, name, content):
    write_subtitles(tmp_path / name, [Cue(0.5, 3661.25, "<i> --> &")])
    assert (tmp_path / name).read_text() == content


WORDS = st.sampled_from(
    ["It", "cost", "$4M.", "-->", "<b>", "{\\an8}", "\n\n", "\0", "é" * 90, "."]
)


@given(st.lists(WORDS, max_size=30), st.integers(1, 4000), st.sampled_from([".srt", ".vtt"]))
def test_any_words_and_audio_give_cues_in_order(tmp_path_factory, words, length, suffix):
    written = " ".join(["So", *words])
    samples = np.random.default_rng(0).standard_normal(length) * (np.arange(length) % 900 < 500)
    cues = time_cues(written, Sound(samples, 1000), 0, lambda line: line.replace("$4M", "x" * 20))
    assert "".join("".join(cue.words for cue in cues).split()) == "".join(written.split())
    assert all(0 <= cue.start < cue.end <= length / 1000 for cue in cues)
    assert sorted(cues, key=lambda cue: cue.start) == cues

    write_subtitles(path := tmp_path_factory.getbasetemp() / f"any{suffix}", cues)
    content = path.read_text()
    assert content.count("-->") == len(cues) == content.count("\n\n") - (suffix == ".vtt")
    assert not any(markup in content for markup in ("<b>", "\0"))


@pytest.mark.parametrize("name", ["Mr. J. R. Hartley", "Gen. Lee", "Mary Ann Evans", "No. 5"])
@pytest.mark.parametrize("lead", range(4, 14))
def test_no_cue_ends_within_a_name(rng, name, lead):
    written = f"It began in 1906. {'then ' * lead}came {name} {'and so on ' * 5}to the end."
    cues = time_cues(written, Sound(rng.standard_normal(8000), 1000), 0, normalise)
    assert len(cues) > 2
    assert any(name in cue.words for cue in cues)
