from dataclasses import replace

import numpy as np
import pytest

from tests.enrolling import Page
from voiceclone_cli.audio.io.writing import SYNTHETIC_TAG
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.report.content import Curve, Report, Take
from voiceclone_cli.report.page import render_page


def tone(hertz, peak=0.3):
    return Sound(peak * np.sin(2 * np.pi * hertz * np.arange(16_000) / 16_000), 16_000)


REPORT = Report(
    score="Similarity",
    style_alone=None,
    voice="ann.bin",
    model="kokoro",
    encoder="campplus",
    meaning="a cosine",
    same_speaker=0.45,
    recording=Take(tone(200), None, 200, 4.2),
    start=Take(tone(120), 0.21, 120, 5),
    enrolled=Take(tone(190, peak=2), 0.68, 190, 4.3),
    curve=Curve([0.2, 0.4, 0.6], {0: 0.2, 3: 0.65}, 3),
    settings={"seed": 0},
    warnings=["It is clipped."],
)


@pytest.fixture(scope="module")
def page():
    return Page(render_page(REPORT))


def test_it_needs_nothing_outside_itself(page):
    assert not {"script", "link", "iframe", "a"} & {tag for tag, _ in page.tags}
    sources = [its["src"] for _, its in page.tags if "src" in its]
    assert len(sources) == 7
    assert all(source.startswith("data:") for source in sources)
    assert len({picture for picture in page.embedded("img") if picture[1:4] == b"PNG"}) == 4


def test_only_the_generated_audio_is_marked(page):
    assert [sound.comment for sound in page.sounds()] == ["", SYNTHETIC_TAG, SYNTHETIC_TAG]


def test_the_players_hold_the_sounds_and_a_loud_one_is_scaled_not_clipped(page):
    for sound, expected in zip(page.sounds(), (tone(200), tone(120), tone(190, 1)), strict=True):
        np.testing.assert_allclose(sound.read(), expected.samples, atol=4e-5)


def test_it_says_where_the_score_comes_from_and_what_the_page_holds(page):
    words = " ".join("".join(page.texts).split())
    assert "by campplus: a cosine" in words
    assert "comes from the encoder that was optimised" in words
    assert "holds the person's own recording" in words


def test_hostile_text_stays_text(page):
    text = "</title></li>\"'><script>alert(1)</script><img src=x> <!-- &lt; $voice ${x} {0} 声.wav"
    fields = dict.fromkeys(("voice", "model", "encoder", "meaning"), text)
    hostile = Page(render_page(replace(REPORT, **fields, settings={text: text}, warnings=[text])))
    assert hostile.tags == page.tags
    assert sum(text in shown for shown in hostile.texts) == 8


def test_a_run_without_steps_pitch_or_a_decodable_name_still_has_a_page():
    silent = Take(Sound(np.zeros(8000), 16_000), None, None, None)
    bare = replace(REPORT, voice="caf\udce9.bin", recording=silent, curve=Curve([], {}, 0))
    assert {"caf?.bin", "None."} <= set(Page(render_page(replace(bare, warnings=[]))).texts)
