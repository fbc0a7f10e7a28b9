import av
import numpy as np

from voiceclone_cli.base.events import collecting_warnings
from voiceclone_cli.speech.book.files import write_m4b
from voiceclone_cli.text.readers.chapters import Book, Chapter


def write(path, count, cover=None):
    book = Book("Tales", "", "", cover, [Chapter(n, f"Night {n}", []) for n in range(1, count + 1)])
    write_m4b(path, book, ((c, [np.zeros(800, np.float32)]) for c in book.chapters), 8000, False)
    return av.open(str(path))


def test_marks_go_on_past_the_255_that_nero_s_list_holds(tmp_path):
    with write(tmp_path / "a.m4b", 300) as file:
        last = file.chapters()[-1]
    assert last["metadata"]["title"] == "Night 300"
    assert float(last["start"] * last["time_base"]) == 29.9
    assert b"chpl" not in (tmp_path / "a.m4b").read_bytes()


def test_a_damaged_cover_is_left_out_with_a_warning(tmp_path):
    with collecting_warnings() as warnings, write(tmp_path / "a.m4b", 1, b"<svg/>") as file:
        assert not file.streams.video
    assert "cover is left out" in warnings[0].message
