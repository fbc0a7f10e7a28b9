import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import piped
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.text.transcripts import read_transcript, spoken_words, text_or_file

WORDS = "We left at 8:00, in 1990. Salt & pepper."
FORMS = {
    "srt": "1\n00:00:00,000 --> 00:00:05,400\n{\\an8}We left at 8:00,\nin <i>1990</i>.\n\n"
    "2\n00:00:05,400 --> 00:00:08,300\n[music] Salt & pepper.\n",
    "srt without gaps": "1\n0:00:00,0 --> 0:00:05,4\nWe left at 8:00, in 1990.\n"
    "2\n0:00:05,4 --> 0:00:08,3\nSalt & pepper.",
    "vtt": "WEBVTT - a title\nKind: captions\n\nNOTE made\nby a program\n\nopening\n"
    "00:00.000 --> 00:05.400 align:start line:0%\n<v Ann>We left<00:01.000> at 8:00, in 1990.\n\n"
    "00:05.400 --> 00:08.300\nSalt &amp; pepper.\n",
    "sbv": "0:00:00.000,0:00:05.400\nWe left at 8:00, in 1990.\n\n"
    "0:00:05.400,0:00:08.300\nSalt & pepper.\n",
    "whisper": "[00:00.000 --> 00:05.400]  We left at 8:00, in 1990.\n"
    "[00:05.400 --> 00:08.300]  Salt & pepper.\n",
    "tsv": "start\tend\ttext\n0\t5400\tWe left at 8:00, in 1990.\n5400\t8300\tSalt & pepper.\n",
    "labels": "0.000000\t5.400000\tWe left at 8:00, in 1990.\n5.400000\t8.300000\tSalt & pepper.\n",
    "lrc": "[ar:Ann]\n[00:00.00]We left at 8:00, in 1990.\n[00:05.40]Salt & pepper.\n",
    "video page": "0:00\nWe left at 8:00, in 1990.\n0:05\nSalt & pepper.\n",
    "plain": f"{WORDS}\n",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("form", FORMS)
def test_only_the_words_are_kept(tmp_path, form, newline):
    (path := tmp_path / "words").write_text(FORMS[form], "utf-8-sig", newline=newline)
    assert text_or_file(str(path)) == WORDS


def test_a_transcript_may_come_through_a_pipe(tmp_path):
    assert text_or_file(str(piped(tmp_path / "pipe", FORMS["srt"].encode()))) == WORDS


@pytest.mark.parametrize(
    "name", ["notes/me.lab", "my notes/me.words", "my words.SRT", "me.text", "notes/me", r"C:\a\b"]
)
def test_the_name_of_a_missing_file_is_not_taken_for_words(name):
    with pytest.raises(InputError, match="cannot be read"):
        text_or_file(name)


@pytest.mark.parametrize(
    "words",
    [WORDS, "Hello.", "Tea and/or coffee", "Visit example.com", "1 2 3 testing", "a " * 999],
)
def test_words_are_not_taken_for_a_name_or_for_times(words):
    assert text_or_file(words) == words.strip()


@pytest.mark.parametrize(
    "content", [b'{"text": "Hi"}', b'File type = "ooTextFile"', b"{\\rtf1 Hi}", b"H\0i\0"]
)
def test_another_format_is_refused_and_not_read_aloud(tmp_path, content):
    (path := tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"words\.txt is .*not plain text"):
        read_transcript(path)


@given(st.lists(st.from_regex(r"[A-Za-z0-9][\w,.:']{0,8}[a-z]", fullmatch=True), min_size=1))
def test_any_words_come_back_from_subtitles(words):
    cues = (f"{n}\n00:00:01,000 --> 00:00:02,000\n{word}\n" for n, word in enumerate(words, 1))
    assert spoken_words("\n".join(cues)) == " ".join(words)


def test_an_empty_file_is_told_of(tmp_path, caplog):
    (path := tmp_path / "words.srt").touch()
    assert not read_transcript(path)
    assert "words.srt holds no words" in caplog.text
