import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.singing import melody
from voiceclone_cli.audio.notes import NAMES, parse_key
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.pitch.correct import correction
from voiceclone_cli.pitch.key import find_key, snapped
from voiceclone_cli.pitch.notes import Line, Note

RATE = 44_100 / 512
C_MAJOR = [57, 59, 60, 62, 64, 65, 67, 69, 71, 72]


def tuned(pitch, key="C:major"):
    line = Line(np.asarray(pitch, float), 1 / RATE)
    return pitch + correction(line, snapped(line.notes(), parse_key(key)))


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
    assert np.abs(centres(tuned(before) - right, len(notes))).max() < 0.2


def test_a_fast_run_is_tuned_note_by_note():
    notes = np.array(C_MAJOR + C_MAJOR[-2::-1])
    before = melody(notes + 0.25 * (-1) ** np.arange(len(notes)), RATE, 0.14, 0, 0.03)
    np.testing.assert_allclose(centres(tuned(before), len(notes)), notes, atol=0.2)


def test_vibrato_that_crosses_into_the_next_note_is_kept():
    before = melody([64.4], RATE, 2, vibrato=0.9)
    np.testing.assert_allclose(tuned(before), before - 0.4, atol=0.05)


@pytest.mark.parametrize("seconds", [0.1, 0.4, 0.8])
def test_a_glide_does_not_become_a_staircase(seconds):
    before = melody([60.3, 66.7], RATE, 1.2, 0, seconds)
    after = tuned(before)
    np.testing.assert_allclose(after[[10, -10]], [60, 67], atol=0.05)
    assert np.abs(np.diff(after) - np.diff(before)).max() < 0.2 * np.diff(before).max()


def test_rests_stay_rests_and_a_note_in_tune_does_not_move():
    before = np.repeat([np.nan, 57.3, np.nan, 60.02, 62.3], 30)
    after = tuned(before)
    np.testing.assert_allclose(after[:90], np.repeat([np.nan, 57, np.nan], 30))
    np.testing.assert_array_equal(after[90:120], before[90:120])
    np.testing.assert_allclose(after[125:], 62)


@pytest.mark.parametrize("tonic", range(12))
@pytest.mark.parametrize(
    ("scale", "tune"),
    [
        ("major", [0, 0, 7, 7, 9, 9, 7, 5, 5, 4, 4, 2, 2, 0]),
        ("minor", [0, 3, 5, 7, 8, 7, 5, 2, -2, 0, 2, 3, 0]),
        ("harmonic-minor", [0, 2, 3, 7, 8, 7, 3, 2, -1, 0, -1, 0]),
    ],
)
def test_the_key_of_an_out_of_tune_melody_is_found(tonic, scale, tune):
    pitches = (
        55 + tonic + np.array(tune) + np.random.default_rng(tonic).uniform(-0.3, 0.3, len(tune))
    )
    notes = [Note(index, index + 1, pitch) for index, pitch in enumerate(pitches)]
    assert find_key(notes) == f"{NAMES[(55 + tonic) % 12]}:{scale}"


@pytest.mark.parametrize(
    "key", ["Bb:major", "A#:Major", "B♭ major", "bb", "Gm", "g:minor", "C:dorian"]
)
def test_a_key_has_many_spellings(key):
    assert sorted(parse_key(key)) == [0, 2, 3, 5, 7, 9, 10]


@pytest.mark.parametrize("key", ["", "H:major", "C:happy", "major"])
def test_what_is_no_key_is_refused(key):
    with pytest.raises(InputError, match="such as C:major"):
        parse_key(key)
