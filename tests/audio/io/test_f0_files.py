import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceclone_cli.audio.features.mel import OPENVPI
from voiceclone_cli.audio.io.f0_files import read_f0
from voiceclone_cli.audio.io.f0_table import parse_f0_table
from voiceclone_cli.audio.notes import to_semitones
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.pitch.notes import Line
from voiceclone_cli.pitch.tables import f0_csv

TRACK = [0, 220.5, 1046.5, 110]
TABLES = {
    "crepe": "time,frequency,confidence\n0,0,0.1\n0.01,220.5,1\n0.02,1046.5,1\n0.03,110,1\n",
    "bare": "0,nan\n0.01, 220.5\n0.02, 1046.5\n0.03, 110",
    "titled": 'Take 2,\r\n,\r\nt,f0\r\ns,Hz\r\n0,\r\n0.01,220.5\r\n\r\n0.02,"1,046.5"\r\n0.03,110',
    "european": "sep=;\nZeit;Frequenz\n0;0\n0,01;220,5\n0,02;1.046,5\n0,03;110\n;\n",
    "praat": "Time_s   F0_Hz\n0   --undefined--\n0.01   220.5\n0.02   1046.5\n0.03   110\n",
    "spaced names": "Time (s) F0 (Hz)\n0 0\n0.01 220.5\n0.02 1046.5\n0.03 110\n",
    "reversed": "pitch\ttime_ms\n0\t0\n220.5\t10\n1046.5\t20\n110\t30\n",
    "indexed": ",time,f0\n0,0,\n1,0.01,220.5\n2,0.02,1046.5\n3,0.03,110\n",
    "r": '"time" "f0"\n"1" 0 NA\n"2" 0.01 220.5\n"3" 0.02 1046.5\n"4" 0.03 110\n',
}
COLUMNS = {
    "savetxt": "# made by hand\n0.0e+00\n2.205e+02\n1.0465e+03\n1.1e+02\n",
    "marked": "\ufefff0\r\nNaN\r\n220.5\r\n\r\n1046.5\r\n110\r\n",
    "titled": 'My song\n""\nf0\n""\n220.5\n1046.5\n110\n',
    "decimal commas": "0\n220,5\n1046,5\n110\n",
    "pandas": ",0\n0,\n1,220.5\n2,1046.5\n3,110\n",
    "remarks": "f0,note\n-1,rest\n220.5,A3\n1046.5,C6\n110,A2\n",
    "with voicing": "f0,voiced\n0,0\n220.5,1\n1046.5,1\n110,1\n",
    "one line": "0 220.5 1046.5 110",
}


def from_text(tmp_path, text, frames=4, own=None):
    (tmp_path / "f0.csv").write_bytes(text.encode())
    return read_f0(tmp_path / "f0.csv", frames, OPENVPI, own)


@pytest.mark.parametrize("kind", TABLES)
def test_tables(kind):
    hertz, seconds, _ = parse_f0_table(TABLES[kind], "f0.csv")
    assert np.nan_to_num(hertz).tolist() == TRACK
    assert seconds.tolist() == [0, 0.01, 0.02, 0.03]


@pytest.mark.parametrize("kind", COLUMNS)
def test_columns(kind, tmp_path):
    assert from_text(tmp_path, COLUMNS[kind]).tolist() == TRACK


def test_a_table_is_read_at_the_middle_of_each_frame(tmp_path, caplog):
    text = "".join(f"{time:.2f},{100 * 2**time}\n" for time in np.arange(0, 1.01, 0.01))
    middles = (512 * np.arange(86) + 256) / 44_100
    np.testing.assert_allclose(from_text(tmp_path, text, 86), 100 * 2**middles)
    assert not caplog.text
    from_text(tmp_path, text + "5,100", 86)
    assert "belong together" in caplog.text


@pytest.mark.parametrize(
    ("array", "expected"),
    [
        (np.array([[TRACK]], np.float32), TRACK),
        (np.array([np.nan, *TRACK[1:], 99])[:, None], TRACK),
        (np.array([100, 200, 300]), [100, 200, 300, 300]),
        (np.array([TRACK, [0, 1, 1, 1]], object), TRACK),
    ],
)
def test_arrays(tmp_path, array, expected):
    np.save(tmp_path / "f0.npy", array)
    np.savez(tmp_path / "f0.npz", f0=array, other=["text"])
    for name in ("f0.npy", "f0.npz"):
        assert read_f0(tmp_path / name, 4, OPENVPI).tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no f0 values"),
        ("time,f0\n", "no f0 values"),
        ("220\n220\n", "2 f0 values, but the mel has 4 frames"),
        ("220\nhigh\n220\n220\n", "line 2: 'high' is not a number"),
        ("f0\nabout 220\n220\n220\n220\n", "line 2: 'about"),
        ("#VALUE!\n220\n220\n220\n", "line 1"),
        ("220\ninf\n220\n220\n", "infinite"),
        ("5.3\n5.4\n5.4\n5.3\n", "not in Hz"),
        ("0.0,220\n0.2,220\n0.1,220\n", "line 3: column 1 should be a time"),
        ("0.0,220\n20.0,220\n40.0,220\n", "Give times in seconds"),
        ("time,note\n0,A3\n0.01,H3\n", "line 3: 'h3' is not a number"),
        ("time\n0.1\n0.2\n", "no frequencies"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        from_text(tmp_path, text)


@given(
    f0=st.lists(st.just(0.0) | st.floats(47, 2093), min_size=1, max_size=30).map(np.array),
    marks=st.sampled_from([",.", ";,", "\t.", "\t,"]),
    columns=st.sampled_from([(0, 1, 2, 3), (0, 1), (3, 2, 1, 0), (0, 2, 3)]),
    line_end=st.sampled_from(["\n", "\r\n"]),
)
def test_our_csv_is_read_back_however_a_spreadsheet_saves_it(f0, marks, columns, line_end):
    times = OPENVPI.times(len(f0))
    rows = [
        line.replace(".", "_").split(",")
        for line in f0_csv(Line(to_semitones(np.asarray(f0)), OPENVPI.step)).splitlines()
    ]
    text = line_end.join(marks[0].join(row[column] for column in columns) for row in rows)
    hertz, seconds, _ = parse_f0_table(text.replace("_", marks[1]), "f0.csv")
    np.testing.assert_allclose(np.nan_to_num(hertz), f0, rtol=3e-4)  # half a cent
    np.testing.assert_allclose(seconds, times, atol=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "time,f0,note,cents\n0,A3,A3,7\n1,0,A3,0\n2,a5,,\n3,Bb2-100,,\n",
        "```\nnote,time,cents,take\nA3,0,0,2\n,1,,2\nA#5,2,−100,2\nA2,3,0,2\n```",
        "time,note,lyric\n0,A3,la\n1,,\n2,A5,li\n3,A2,lo\n",
        "time,note\n0,A3\n1,\n2,A5\n3,A2\n",
        "time,note,cents\n0,A3,0\n1,,\n2,G♯5,100\n3,A2,\n",
    ],
)
def test_a_note_may_be_typed_for_a_frequency(text, caplog):
    np.testing.assert_allclose(
        np.nan_to_num(parse_f0_table(text, "f0.csv").hertz), [220, 0, 880, 110]
    )
    assert not caplog.text


def test_a_note_that_was_edited_alone_is_pointed_out(caplog):
    table = parse_f0_table("time,f0,note,cents\n0,220,A3,0\n1,220,C4,0\n", "f0.csv")
    assert table.hertz.tolist() == [220, 220]
    assert "f0.csv, line 3" in caplog.text


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,midi", "{},57"),
        ("Time (s),MIDI note", "{},57.0"),
        ("time,note", "{},57"),
        ("time,note,velocity", "{},57,100"),
        ("time,note,cents", "{},56,100"),
        ("time,f0_midi", "{},57"),
        ("time,midi_pitch,f0_hz", "{},60,220"),
        ("time,pitch,frequency", "{},60,220"),
        ("time,note", "{},220"),
    ],
)
def test_midi_numbers_are_converted_or_give_way_to_hertz(tmp_path, header, row):
    text = "\n".join([header, row.format(0), row.format(0.04)])
    assert from_text(tmp_path, text) == pytest.approx([220] * 4)


@pytest.mark.parametrize("header", ["", "pitch\n"])
def test_low_numbers_with_no_unit_are_settled_by_the_take_or_refused(tmp_path, header):
    text = header + "57\n57\n0\n57\n"
    assert from_text(tmp_path, text, own=np.full(4, 200.0)).tolist() == [220, 220, 0, 220]
    assert from_text(tmp_path, text, own=np.full(4, 60.0)).tolist() == [57, 57, 0, 57]
    with pytest.raises(InputError, match="MIDI numbers or Hz"):
        from_text(tmp_path, text)


def test_the_take_keeps_its_own_pitch_outside_the_table(tmp_path):
    times, text = OPENVPI.times(860), "time,f0\n4,300\n4.01,300\n4.02,300\n6,300\n"
    own = np.where(np.arange(860) % 50 < 40, 200 + times, 0)
    inside = np.abs(times - 5) < 1.005
    np.testing.assert_allclose(from_text(tmp_path, text, 860, own), np.where(inside, 300, own))
    with pytest.raises(InputError, match=r"covers only 4\.00 to 6\.00 s"):
        from_text(tmp_path, text, 860)


def test_midi_numbers_in_an_array_or_under_f0_are_not_taken_for_hertz(tmp_path):
    np.save(array := tmp_path / "f0.npy", np.full(4, 69))
    for own, expected in ((np.full(4, 415.0), 440), (np.full(4, 66.0), 69)):
        assert read_f0(array, 4, OPENVPI, own) == pytest.approx([expected] * 4)
        assert from_text(tmp_path, "time,f0\n0,69\n0.05,69", own=own) == pytest.approx(
            [expected] * 4
        )


@pytest.mark.parametrize("text", ["time,f0_hz\n0,55\n", "time,f0,note,cents\n0,55,A1,0\n"])
def test_a_bass_s_table_that_shows_its_unit_is_in_hertz(tmp_path, text):
    assert from_text(tmp_path, text) == pytest.approx([55] * 4)


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("time,f0,duration_ms\n0,220,500\n2,220,500", 2),
        ("time (s) f0 (hz) length (ms)\n0 220 500\n2 220 500", 2),
        ("time (ms) f0 (hz)\n0 220\n2 220", 0.002),
        ('"time_ms" "f0"\n"1" 0 220\n"2" 2 220', 0.002),
        ("t,f0\nms,Hz\n0,220\n2,220", 0.002),
    ],
)
def test_only_the_time_column_s_name_gives_its_unit(text, last):
    assert parse_f0_table(text, "f0.csv").seconds[-1] == last


@pytest.mark.parametrize(
    ("gap", "hertz", "is_glide"), [(3, 300, False), (0.6, 300, True), (0.6, 0, False)]
)
def test_a_gap_in_a_dense_table_is_the_take_s_own_or_a_short_glide(tmp_path, gap, hertz, is_glide):
    times = OPENVPI.times(860)
    own = np.where(np.arange(860) % 25 < 20, 200 + times, 0)
    inside = (times > 3) & (times < 3 + gap)
    text = "".join(f"{time},{hertz}\n" for time in times[~inside])
    expected = np.where(inside, hertz * (own > 0) if is_glide else own, hertz)
    np.testing.assert_allclose(from_text(tmp_path, text, 860, own), expected)


def test_a_rest_with_no_rows_leaves_no_blip_of_the_old_pitch(tmp_path):
    times, own, has_row = OPENVPI.times(400), np.full(400, 200.0), np.ones(400, bool)
    own[102:298], has_row[100:300] = 0, False
    text = "".join(f"{time},300\n" for time in times[has_row])
    np.testing.assert_allclose(from_text(tmp_path, text, 400, own), 1.5 * own)
