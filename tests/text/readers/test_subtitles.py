import pytest

from voiceclone_cli import InputError
from voiceclone_cli.base.events import collecting_warnings
from voiceclone_cli.text.readers.any_text import read_any, read_files

SRT = """\
1
00:00:01,000 --> 00:00:02,500
Où est
le café ?

2
00:01:03,250 --> 00:01:04,000
It came out in
2001
"""
VTT = """\
WEBVTT - a film

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.500 align:start
<v Ann>Où est
le <c.loud>caf&eacute;</c>&nbsp;?

NOTE Is this right?
Ask Ann.

the second cue
01:03.250 --> 01:04.000
It came out in
2001
"""
CUES = [((1, 2.5), "Où est le café ?"), ((63.25, 64), "It came out in 2001")]


def cues_of(document):
    return [(block.slot, block.text) for block in document]


def srt(*cues):
    return "".join(f"1\n00:00:{at:06.3f} --> 00:00:59,000\n{words}\n\n" for at, words in cues)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \r\r\n"])
@pytest.mark.parametrize(("name", "text"), [("a.SRT", SRT), ("a.vtt", VTT), ("a.vtt", SRT)])
def test_files_as_they_are_saved_give_the_same_cues(tmp_path, name, text, encoding, line_end):
    (tmp_path / name).write_bytes(text.replace("\n", line_end).encode(encoding))
    assert cues_of(read_files([tmp_path / name], 100)) == CUES


@pytest.mark.parametrize(
    "text",
    [
        SRT.replace("1\n0", "0", 1).replace("2\n0", "0"),
        SRT.replace("\n\n", "\n"),
        SRT.replace("\n", "\n\n"),
        "\n\n".join(reversed(SRT.split("\n\n"))),
        f"{SRT}\n\ufeff{SRT}",
        SRT.replace("1\n0", "1 0", 1).replace("2\n0", "2 0"),
    ],
    ids=["unnumbered", "no blank lines", "double-spaced", "unsorted", "joined", "number by times"],
)
def test_other_layouts_give_the_same_cues(text):
    assert cues_of(read_any(text)) == CUES


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ('{\\an8}<i>Go</i> <font color="#fff">now</font>,<br>Ann.', "Go now, Ann."),
        ("- Coming\n- Yes. - Good.", "Coming. Yes. Good."),
        (">> ANN: Stop.\n>> MAN 2 (on radio): No.", "Stop. No."),
        ("[door slams]\n(sighs) Fine. (LOUD MUSIC)", "Fine."),
        ("-[Ann] Who?\n-(laughing)", "Who?"),
        ("Well (sighs) no.", "Well no."),
        ("STEP 1: Open it.\nTHE ANSWER IS: NO", "STEP 1: Open it. THE ANSWER IS: NO"),
        ("\x1b[32mGo.\x1b[0m\0", "Go."),
        ("Well (SIGHS) no (DOOR SLAMS)", "Well no"),
        ("Press <Enter> for markup (HTML) in the U.S. (mostly).",) * 2,
        ("{laughs} Dear {name}, take { a, b }.",) * 2,
        (r"Open C:\new\home or C:\My Files\Notes.",) * 2,
        (r"End it with \n.",) * 2,
        (r"{\i1\b1}One\Ntwo\hthree{\i0} {y:i}{b}four{/b}", "One two three four"),
        ("If a <b and c> d",) * 2,
        ("From 10:30:15,5 to 11:00:00,0",) * 2,
        ("♪ La la ♪", "La la"),
        ("It is far\n(five miles) from here.", "It is far (five miles) from here."),
        ("AT 10:30 it was\n-5 and 3 < 4 > 2.", "AT 10:30 it was -5 and 3 < 4 > 2."),
        ("Well - it is R&D&notes.", "Well - it is R&D&notes."),
        ('[voice:ann] A <break time="1s"/> [B](/bˈi/) [pause:1s]',) * 2,
    ],
)
def test_only_the_spoken_words_remain(written, spoken):
    assert [block.text for block in read_any(srt((1, written)))] == [spoken]


def test_what_is_left_out_is_told():
    with collecting_warnings() as warnings:
        document = read_any(srt((1, "[music]"), (2, "ANN: Hi."), (3, "♪♪")))
    assert cues_of(document) == [((2, 59), "Hi.")]
    assert "Left out 2" in warnings[0].message
    assert "[music]" in warnings[0].message


def test_cues_that_begin_together_are_one():
    assert cues_of(read_any(srt((1, "Ann"), (1.02, "Bob"), (2, "Bob")))) == [
        ((1, 59), "Ann. Bob"),
        ((2, 59), "Bob"),
    ]


def test_rolling_captions_say_each_line_once():
    text = (
        "WEBVTT\nKind: captions\n\n00:01.000 --> 00:02.000\n \n"
        "so<00:00:01.200><c> we</c><00:00:01.500><c> went</c>\n\n"
        "00:02.000 --> 00:02.010\nso we went\n \n\n"
        "00:02.010 --> 00:03.000\nso we went\nback<00:00:02.500><c> home</c>\n"
    )
    assert cues_of(read_any(text)) == [((1, 2), "so we went"), ((2.01, 3), "back home")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (srt((1, "word " * 30)).encode(), "149 characters, and the limit is 100"),
        (b"Just words.", "a.srt has no cues"),
        (SRT.replace("03,250", "03").encode(), "times that cannot be read: '00:01:03 -->"),
        (SRT.replace("00:01:0", "10:01:0").encode(), "10.0 hours, and the limit is 6"),
        (srt((1, "Привет, как дела у тебя?")).encode("cp1251"), "Save it as UTF-8"),
    ],
)
def test_bad_subtitles_are_refused(tmp_path, content, message):
    (tmp_path / "a.srt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_files([tmp_path / "a.srt"], 100)


def test_rolling_captions_are_known_without_their_word_times():
    shown = ["so we", "so we", "so we\nwent home", "went home", "went home\nand slept"]
    document = read_any(srt(*enumerate(shown)))
    assert [block.text for block in document] == ["so we", "went home", "and slept"]


def test_a_line_that_is_sung_twice_is_spoken_twice():
    cues = (f"00:0{at}.000 --> 00:0{at}.900\nRow, <00:0{at}.500>row\n\n" for at in (1, 2))
    assert [block.text for block in read_any("WEBVTT\n\n" + "".join(cues))] == ["Row, row"] * 2


@pytest.mark.parametrize(
    ("first", "spoken"), [("\n42\n", "42"), (" Hello\n", "Hello"), ("\nOne\n\ntwo", "One two")]
)
def test_words_in_odd_places_are_not_taken_for_a_cues_label(first, spoken):
    text = f"00:00:01,000 --> 00:00:02,000 X1:40 X2:600{first}\n00:00:03,000 --> 00:00:04,000\nEnd"
    assert [block.text for block in read_any(text)] == [spoken, "End"]
