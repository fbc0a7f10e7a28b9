import numpy as np
import pytest

from tests.singing import melody, midi_file
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.pitch.midi import follow_midi
from voiceclone_cli.pitch.notes import Line

TUNE = [57, 60, 64, 62, 67, 65, 59, 60]
SUNG = [57.3, 59.6, 64.2, 63, 67.4, 64.8, 59.2, 60.3]  # the fourth is a wrong note
LINE = Line(np.pad(melody(SUNG, 100), 100, constant_values=np.nan), 0.01)


def written(tune=TUNE, start=1, step=0.5, length=1):
    return [(start + i * step, start + (i + length) * step, note) for i, note in enumerate(tune)]


def targets(tmp_path, notes, line=LINE):
    return [note.target for note in follow_midi(midi_file(tmp_path / "tune.mid", notes), line)]


@pytest.mark.parametrize(
    "playing", [{}, {"start": 0.87}, {"start": 1.12}, {"length": 1.2}, {"length": 0.6}]
)
def test_each_note_takes_its_target_however_the_tune_was_played(tmp_path, playing):
    assert targets(tmp_path, written(**playing)) == TUNE


def test_a_tune_in_another_key_is_followed_in_the_singer_s_octave(tmp_path, caplog):
    caplog.set_level("INFO")
    assert targets(tmp_path, written([note + 14 for note in TUNE])) == [note + 2 for note in TUNE]
    assert "1 octave(s) above" in caplog.text


def test_a_held_note_is_cut_where_the_tune_moves(tmp_path):
    line = Line(melody([60.2] * 3, 100), 0.01)
    assert targets(tmp_path, written([60, 62, 59], start=0), line) == [60, 62, 59]


@pytest.mark.parametrize("length", [0.7, 1, 1.2])
def test_notes_that_the_file_lacks_stay(tmp_path, length):
    notes = written(length=length)
    assert targets(tmp_path, notes[:6]) == [*TUNE[:6], None, None]
    assert targets(tmp_path, notes[:2] + notes[3:]) == [*TUNE[:2], None, *TUNE[3:]]


def test_a_quick_run_in_another_key_is_not_matched_to_its_neighbours(tmp_path):
    run = [60, 62, 64, 66, 68, 66, 64, 62, 60]
    line = Line(np.pad(np.repeat(run, 20).astype(float), 100, constant_values=np.nan), 0.01)
    higher = [note + 2 for note in run]
    assert targets(tmp_path, written(higher, start=1.06, step=0.2), line) == higher


@pytest.mark.parametrize(
    ("notes", "message"),
    [
        ([*written(), (2, 2.5, 67)], r"chord at 2.0 s: E4 with G4"),
        ([*written(), (1, 5, 45)], "chord at 1.0 s"),
        (written(start=0), "1.0 s too early"),
        (written(start=1.5), "0.5 s too late"),
        (written(step=2), "it lasts 17.0 s, and the take 6.0 s"),
        (written(step=0.2), "miss most of the singing"),
        (written([67, 55, 58, 69, 57, 71, 66, 52]), "another tune"),
        ([], "holds no notes"),
    ],
)
def test_a_file_that_cannot_be_followed_is_refused_with_the_cause(tmp_path, notes, message):
    with pytest.raises(InputError, match=message):
        targets(tmp_path, notes)


def test_drums_are_not_a_tune(tmp_path):
    with pytest.raises(InputError, match="holds no notes"):
        follow_midi(midi_file(tmp_path / "tune.mid", written(), channel=9), LINE)


def test_a_damaged_file_is_never_a_crash(tmp_path, rng):
    path = midi_file(tmp_path / "tune.mid", written())
    content, refused = np.fromfile(path, np.uint8), 0
    for _ in range(300):
        damaged = content.copy()
        damaged[rng.integers(len(content), size=2)] = rng.integers(256, size=2)
        damaged.tofile(path)
        try:
            follow_midi(path, LINE)
        except InputError:
            refused += 1
    assert refused > 100
