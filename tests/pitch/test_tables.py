import numpy as np
import pytest

from tests.singing import melody
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.pitch.notes import Line
from voiceclone_cli.pitch.tables import notes_csv, read_notes

LINE = Line(np.append(melody([57.35, 60, 63.8], 100), [np.nan] * 50), 0.01)
HEADER = "start,end,note,cents,target\n"
SAVED = {
    "clean": HEADER + "0,0.5,A3,35,Bb3\n0.5,1,C4,0,\n1,1.5,E4,-20,E4-15\n",
    "european": "\ufeffsep=;\r\nStart;End;Note;Target\r\n0;0,5;A3;A#3\r\n1;1,5;E4;63,85\r\n;;;",
    "titled": 'Verse,,\n\ntarget,start (s),end (s),lyric\n"b♭3",0,0.5,"la, la"\ne4−15,1,1.5,lo\n',
    "lyrics first": "lyric;start;end;target\nla;0;0,5;Bb3\nlo;1;1,5;63,85\n",
    "sorted, with tabs": "start\tend\ttarget\n1\t1.5\t63.85\n0.5\t1\t-\n0\t0.5\t 58 \n",
}


def read(tmp_path, text):
    (tmp_path / "notes.csv").write_bytes(text.encode())
    return read_notes(tmp_path / "notes.csv", LINE)


def test_a_row_is_written_for_each_note():
    header, *rows = (line.split(",") for line in notes_csv(LINE.notes()).splitlines())
    assert header == HEADER.strip().split(",")
    assert [(row[2], row[4]) for row in rows] == [("A3", ""), ("C4", ""), ("E4", "")]
    np.testing.assert_allclose([float(row[0]) for row in rows], [0, 0.5, 1], atol=0.02)
    np.testing.assert_allclose([int(row[3]) for row in rows], [35, 0, -20], atol=3)


@pytest.mark.parametrize("form", SAVED)
def test_a_spreadsheet_s_table_reads_as_a_clean_one(tmp_path, form):
    expected = [(0, 0.5, 57.35, 58), (1, 1.5, 63.8, 63.85)]
    np.testing.assert_allclose(read(tmp_path, SAVED[form]), expected, atol=0.03)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,f0\n0,220\n", "no columns headed"),
        (HEADER + "0,0.5,A3,35,C\n", "line 2: 'c' is not a note"),
        (HEADER + "0,0.5,A3,35,440\n", "'440' is not a note"),
        (HEADER + "0.5,0,A3,35,C4\n", "start the earlier"),
        (HEADER + "1.6,9,A3,35,C4\n", "nothing is sung from 1.6"),
        (HEADER + "0,0.5,A3,35,,C4\n", "line 2: 'c4' is in no column"),
        (HEADER + "0,0.5,A3,35,63,85\n", "'85' is in no column"),
        ("start (ms),end (ms),target\n0,500,C4\n", "ends at 500, and the take at 2.0 s"),
        (HEADER + "0,0.5,,,C4\n0.2,1,,,D4\n", "lines 2 and 3 overlap"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_another_take_s_table_is_noticed(tmp_path, caplog):
    read(tmp_path, HEADER + "0,0.5,G4,0,G4\n")
    assert "has A3 there, not G4" in caplog.text
