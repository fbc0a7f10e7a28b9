import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.singing import hertz_of, melody
from voiceclone_cli.audio.notes import parse_key, to_semitones
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.pitch.snap import snap

RATE = 44_100 / 512
C_MAJOR = [57, 59, 60, 62, 64, 65, 67, 69, 71, 72]


def snapped(pitch, key="C:major", strength=1, tuning=440):
    return to_semitones(snap(hertz_of(pitch), 1 / RATE, parse_key(key), strength, tuning))


def centres(pitch, count):
    notes = pitch.reshape(count, -1)
    return np.average(notes, axis=1, weights=np.hanning(notes.shape[1]))


@given(
    notes=st.lists(st.sampled_from(C_MAJOR), min_size=1, max_size=8, unique=True),
    seed=st.integers(0, 999),
    seconds=st.floats(0.3, 1.2),
    vibrato=st.floats(0, 0.8),
    glide=st.floats(0, 0.1),
)
def test_every_note_lands_within_20_cents(notes, seed, seconds, vibrato, glide):
    out_of_tune = notes + np.random.default_rng(seed).uniform(-0.35, 0.35, len(notes))
    before = melody(out_of_tune, RATE, seconds, vibrato, glide)
    right = melody(notes, RATE, seconds, vibrato, glide)
    assert np.abs(centres(snapped(before) - right, len(notes))).max() < 0.2


def test_a_fast_run_is_tuned_note_by_note():
    notes = np.array(C_MAJOR + C_MAJOR[-2::-1])
    before = melody(notes + 0.25 * (-1) ** np.arange(len(notes)), RATE, 0.14, 0, 0.03)
    np.testing.assert_allclose(centres(snapped(before), len(notes)), notes, atol=0.2)


def test_vibrato_that_crosses_into_the_next_note_is_kept():
    before = melody([64.4], RATE, 2, vibrato=0.9)
    np.testing.assert_allclose(snapped(before), before - 0.4, atol=0.05)


@pytest.mark.parametrize("seconds", [0.1, 0.4, 0.8])
def test_a_glide_does_not_become_a_staircase(seconds):
    before = melody([60.3, 66.7], RATE, 1.2, 0, seconds)
    after = snapped(before)
    np.testing.assert_allclose(after[[10, -10]], [60, 67], atol=0.05)
    assert np.abs(np.diff(after) - np.diff(before)).max() < 0.2 * np.diff(before).max()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 62),
        ({"key": "chromatic"}, 61),
        ({"strength": 0.5}, 61.6),
        ({"strength": 0}, 61.2),
        ({"key": "chromatic", "tuning": 432}, 62 + 12 * np.log2(432 / 440)),
    ],
)
def test_the_key_the_strength_and_the_tuning(options, expected):
    np.testing.assert_allclose(snapped(np.full(40, 61.2), **options), expected)


def test_rests_stay_rests():
    after = snap(np.array([0, 225, 0, 0, 225, 225.0]), 1 / RATE, parse_key("C"), 1, 440)
    np.testing.assert_allclose(after, [0, 220, 0, 0, 220, 220])


@pytest.mark.parametrize(
    "key", ["Bb:major", "A#:Major", "B♭ major", "bb", "Gm", "g:minor", "C:dorian"]
)
def test_a_key_has_many_spellings(key):
    assert sorted(parse_key(key)) == [0, 2, 3, 5, 7, 9, 10]


@pytest.mark.parametrize("key", ["", "H:major", "C:happy", "major"])
def test_what_is_no_key_is_refused(key):
    with pytest.raises(InputError, match="such as C:major"):
        parse_key(key)
