import io
import zipfile

import pytest

from tests.support import SAMPLES
from voiceclone_cli.audio.features.mel import OPENVPI
from voiceclone_cli.audio.io.f0_files import read_f0
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.input import decode_text, read_text
from voiceclone_cli.text.transcripts import read_transcript


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


FILES = {
    "an EPUB book.*narrate": zipped({"mimetype": "application/epub+zip"}),
    "a Word document": zipped({"[Content_Types].xml": "<a/>", "word/document.xml": "<a/>"}),
    "an Excel workbook.*CSV": zipped({"[Content_Types].xml": "<a/>", "xl/workbook.xml": "<a/>"}),
    "a PDF document.*narrate": b"%PDF-1.4\n1 0 obj\n<< >>\nendobj\n%%EOF\n",
    "an RTF document": rb"{\rtf1\ansi Hello.}",
    "a MIDI file.*time,midi": b"MThd\0\0\0\6\0\0\0\1\0\x60MTrk\0\0\0\0",
    r"a recording \(WAV\).*enroll": (SAMPLES / "ref.wav").read_bytes(),
}


@pytest.mark.parametrize("message", FILES)
@pytest.mark.parametrize("read", [read_text, read_transcript, lambda p: read_f0(p, 4, OPENVPI)])
def test_a_file_that_is_not_text_is_named(tmp_path, read, message):
    (tmp_path / "given").write_bytes(FILES[message])
    with pytest.raises(InputError, match=f"given is {message}"):
        read(tmp_path / "given")


@pytest.mark.parametrize("text", ["BMW café", "MZ café", "ID3 café", "GIF café", "%PDF café"])
def test_text_that_begins_like_a_signature_is_text(text):
    assert decode_text(text.encode(), "a.txt") == text
    for encoding in ("latin-1", "utf-16"):
        with pytest.raises(InputError, match="Save it as UTF-8"):
            decode_text(text.encode(encoding), "a.txt")
