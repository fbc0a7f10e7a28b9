"""A voice gets its speaker's pitch range and rhythm. The miniature's style states both outright."""

import numpy as np
import pytest

import voiceclone_cli
from tests.tiny_speakers import record, stranger_options
from voiceclone_cli.checks.miniatures.kokoro import PITCH_RANGE, SLOWNESS, VOWEL_LENGTH
from voiceclone_cli.tts.kokoro.style import COLUMNS
from voiceclone_cli.tts.voice_files import read_voice


@pytest.fixture
def factors_found(tmp_path, tiny_kokoro):
    """From the factors on a speaker's delivery to those of the voice that is enrolled."""

    def find(factors, **options):
        recording = record(tmp_path / "ref.wav", tiny_kokoro, factors)
        options |= stranger_options(tmp_path, tiny_kokoro)
        result = voiceclone_cli.enroll(recording, tmp_path / "me.bin", steps=0, **options)
        prosody = read_voice(result.voice)["style"][0, COLUMNS["prosody"]]
        return {control: np.exp(prosody[control]) for control in factors}

    return find


def test_a_lively_speaker_s_range_and_long_vowels_are_copied(factors_found):
    factors = {PITCH_RANGE: 1.3, VOWEL_LENGTH: 1.12}
    assert factors_found(factors) == pytest.approx(factors, rel=0.04)


def test_a_flat_and_clipped_delivery_is_followed_only_to_the_limits(factors_found):
    found = factors_found({PITCH_RANGE: 0.4, VOWEL_LENGTH: 0.6})
    assert found == pytest.approx({PITCH_RANGE: 0.7, VOWEL_LENGTH: 0.88}, rel=0.04)


@pytest.mark.slow
def test_keeping_the_pace_keeps_the_rhythm_but_not_the_range(factors_found):
    found = factors_found({PITCH_RANGE: 0.8, VOWEL_LENGTH: 1.3, SLOWNESS: 1.1}, keep_pace=True)
    assert found == pytest.approx({PITCH_RANGE: 0.8, VOWEL_LENGTH: 1, SLOWNESS: 1}, rel=0.04)
