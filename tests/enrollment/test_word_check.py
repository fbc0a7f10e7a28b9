"""How far a voice is weakened. In these voices, the style's one number is the strength."""

from collections import namedtuple

import numpy as np
import pytest

from voiceclone_cli.enrollment import word_check
from voiceclone_cli.enrollment.word_check import check_words
from voiceclone_cli.tts.prompts import prompts_in
from voiceclone_cli.tts.voice import Voice

START, FITTED = (Voice("kokoro", {"style": np.full(1, x, np.float32)}) for x in (0, 1))
Problem = namedtuple("Problem", "start prompts")


@pytest.mark.parametrize(
    ("misheard", "strength"),
    [
        ({1: 0.015}, 1),  # "islands" and "charts"
        ({1: 0.1, 0: 0.09}, 1),  # the start is no clearer
        ({1: 0.1, 0: 0, 0.85: 0.02}, 0.85),
        ({1: 0.5, 0: 0, 0.85: 0.3, 0.7: 0.03}, 0.7),
        ({1: 0.1, 0: 0, 0.85: 0.1, 0.7: 0.09, 0.55: 0.095}, 1),  # weakening does not help
        ({1: 0.9, 0: 0, 0.85: 0.8, 0.7: 0.6, 0.55: 0.4}, 0.55),
    ],
)
def test_a_voice_is_weakened_only_as_far_as_helps(monkeypatch, caplog, misheard, strength):
    def listen(voice, problem, models):
        return None, misheard[round(voice["style"].item(), 2)]

    monkeypatch.setattr(word_check, "_listen", listen)
    voice, _, words = check_words(FITTED, Problem(START, None), None)
    assert voice["style"].item() == pytest.approx(strength)
    assert (words.strength, words.misheard) == (strength, misheard[strength])
    assert (f"weakened to {strength:.0%}" in caplog.text) == (strength < 1)


def test_near_misses_count_by_their_sounds(kokoro, monkeypatch):
    problem, voice = Problem(None, prompts_in("en", kokoro.tts)), kokoro.presets["af_heart"]
    said = " ".join(chunk.text for chunk in (*problem.prompts.validation, *problem.prompts.preview))
    assert len(said.split()) > 60
    assert word_check._listen(voice, problem, kokoro)[1] < 0.015

    sound = kokoro.tts.synthesize(problem.prompts.probe, voice)
    monkeypatch.setattr(word_check, "speak", lambda *_: sound)

    def misheard(heard):
        monkeypatch.setattr(kokoro.whisper, "transcribe", lambda *_: [heard])
        return word_check._listen(voice, problem, kokoro)[1]

    assert 0 < misheard(said.replace("island", "islands").replace("church", "charts")) < 0.03
    assert misheard(said.rsplit(" ", 4)[0]) > 0.03
