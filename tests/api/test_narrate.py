import errno
import io
import json
import os
import shutil
import signal
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from PIL import Image

from tests.books import write_epub
from voiceclone_cli import CancelledError, Events, InputError, VoicecloneError, narrate
from voiceclone_cli.audio.io.encoding import SYNTHETIC_TAG
from voiceclone_cli.audio.io.writing import is_synthetic
from voiceclone_cli.speech.book import pieces

CHAPTERS = {
    "toc.xhtml": "<h1>Contents</h1><p><a href='1.xhtml'>Dawn</a></p>",
    "1.xhtml": "<h1>Dawn</h1><p>The keeper woke early.</p><p>Siobhan was asleep.</p>",
    "2.xhtml": "<h1>Noon</h1><p>A ship came in.</p><hr/><p>It left again at four.</p>",
}
PIECES = 6


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICECLONE_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def write_book(**changes):
    Image.new("RGBA", (30, 40), "red").save(cover := io.BytesIO(), "PNG")
    files = CHAPTERS | {f"{name[1:]}.xhtml": body for name, body in changes.items()}
    contents = [("Dawn", "1.xhtml"), ("../Noon: é?", "2.xhtml")]
    return write_epub(Path("lamp.epub"), files, contents, cover=cover.getvalue())


@pytest.fixture
def run(tiny_model):
    write_book()
    return lambda *given, **named: narrate("lamp.epub", *given, model=tiny_model, **named)


def files_here():
    return sorted(path.name for path in Path().iterdir())


def decoded(path):
    with av.open(str(path)) as file:
        frames = list(file.decode(audio=0))
    return np.concatenate([frame.to_ndarray()[0] for frame in frames]), frames[0].rate


def assert_level(samples):
    assert -23 <= 10 * np.log10(np.mean(samples**2)) <= -18
    assert 20 * np.log10(np.abs(samples).max()) < -3


def test_an_m4b_has_chapters_tags_a_cover_and_an_even_level(run):
    result = run()
    assert (result.output, result.made, result.reused) == (Path("lamp.m4b"), PIECES, 0)
    with av.open("lamp.m4b") as file:
        tags, marks, picture = file.metadata, file.chapters(), file.streams.video[0]
        assert (picture.width, picture.height) == (30, 40)
        assert picture.disposition & av.stream.Disposition.attached_pic
    assert (tags["title"], tags["artist"], tags["comment"]) == (
        "The Lamp",
        "Ann Lee",
        SYNTHETIC_TAG,
    )
    assert [mark["metadata"]["title"] for mark in marks] == ["Dawn", "../Noon: é?"]
    samples, rate = decoded("lamp.m4b")
    assert len(samples) / rate == pytest.approx(result.seconds, abs=0.1)
    for mark, part in zip(marks, result.chapters, strict=True):
        assert float(mark["start"] * mark["time_base"]) == pytest.approx(part.start, abs=0.01)
        assert_level(samples[round(part.start * rate) :][: round(part.seconds * rate)])


def test_a_folder_has_a_tagged_mp3_for_each_chapter(run):
    result = run("mp3s/")
    files = sorted(Path("mp3s").iterdir())
    assert [file.name for file in files] == ["01 Dawn.mp3", "02 .. Noon é.mp3"]
    assert files == [part.file for part in result.chapters]
    with av.open(str(files[1])) as file:
        tags = [file.metadata[name] for name in ("title", "album", "artist", "track")]
        assert tags == ["../Noon: é?", "The Lamp", "Ann Lee", "2/2"]
        assert file.streams.video[0].width == 30
    for file, part in zip(files, result.chapters, strict=True):
        assert is_synthetic(file)
        assert_level((samples := soundfile.read(file))[0])
        assert len(samples[0]) / samples[1] == pytest.approx(part.seconds, abs=0.01)


def test_only_what_changed_is_made_again(run):
    run()
    assert ((again := run()).made, again.reused) == (0, PIECES)
    write_book(_2=CHAPTERS["2.xhtml"].replace("four", "five"))
    assert run().made == 1
    Path("names.txt").write_text("Siobhan = Shivawn")
    assert run(lexicon="names.txt").made == 1
    assert run(speed=1.5, chapters=1).made == run(voice="F1", chapters=1).made == 3


@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_damaged_piece_is_made_again(run, keep):
    first = run(chapters=1)
    piece = max(first.cache.iterdir(), key=os.path.getsize)
    os.truncate(piece, int(keep * piece.stat().st_size))
    again = run(chapters=1)
    assert (again.made, again.seconds) == (1, first.seconds)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_pieces_are_private_and_marked(run):
    result = run(chapters=1)
    files = list(result.cache.iterdir())
    assert not any(path.stat().st_mode & 0o077 for path in [result.cache, *files])
    assert all(map(is_synthetic, files))
    assert result.cache_bytes == sum(map(os.path.getsize, files))


def test_a_cancelled_run_goes_on_and_progress_counts_the_whole_book(run):
    seen, notices = [], []
    events = Events(seen.append, notices.append, lambda: seen[-1].stage.startswith("Chapter 2"))
    with pytest.raises(CancelledError):
        run(events=events)
    assert notices[-1].kind == "unfinished"
    assert files_here() == ["cache", "lamp.epub"]
    seen.clear()
    result = run(events=Events(seen.append))
    assert (result.made, result.reused) == (3, 3)
    assert seen[0].stage == "Chapter 1 of 2: Dawn"
    assert all(a.done <= b.done for a, b in pairwise(seen))
    assert seen[-1].done == seen[-1].total == 18


def test_a_full_disk_is_reported_and_loses_nothing(run, monkeypatch):
    run(chapters=1)
    earlier = Path("lamp.m4b").read_bytes()

    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(pieces, "rename", refuse)
        with pytest.raises(VoicecloneError, match=r"could not be kept in .*No space"):
            run()
    assert Path("lamp.m4b").read_bytes() == earlier
    assert run().reused == 3


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_killed_run_goes_on(run, tiny_model):
    program = (
        "import os, sys, voiceclone_cli as v\n"
        "stop = lambda now: now.stage.startswith('Chapter 2') and os.kill(os.getpid(), 9)\n"
        "v.narrate('lamp.epub', model=sys.argv[1], events=v.Events(stop))"
    )
    killed = subprocess.run([sys.executable, "-c", program, tiny_model], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert run().reused == 3
    assert files_here() == ["cache", "lamp.epub", "lamp.m4b"]


def test_marks_work_and_a_voice_lasts_into_the_next_chapter(run):
    plain = run(chapters=2)
    write_book(_2=CHAPTERS["2.xhtml"].replace("<hr/>", "<p>[pause:5s]</p>"))
    assert run(chapters=2).seconds - plain.seconds == pytest.approx(5 - 2.1, abs=0.01)
    run(chapters=2, voice="F1")
    write_book(_1=CHAPTERS["1.xhtml"] + "<p>[voice:F1]</p>", _2="<h1>Noon</h1><p>New.</p>")
    assert run(chapters=2).made == 1
    assert run(chapters=2, voice="F1").made == 0


def test_with_a_folder_of_voices_a_mark_names_no_path(run, tiny_model):
    Path("cast").mkdir()
    shutil.copy(next(tiny_model.rglob("F1.json")), "cast/ann.json")
    write_book(_2="<p>[voice:ann] Hello.</p>")
    assert run(chapters=2, voices="cast").made == 1
    write_book(_2="<p>[voice:cast/ann.json] Hello.</p>")
    assert run(chapters=2).made == 0
    with pytest.raises(InputError, match="no listed voice"):
        run(chapters=2, voices="cast")


def test_a_faulty_mark_in_the_last_chapter_is_refused_before_any_speech(run):
    write_book(_2="<p>[voice:Nobody] Hello.</p>")
    with pytest.raises(InputError, match="Nobody"):
        run()
    assert not Path("cache/narration").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chapters": "two"}, "names no chapters"),
        ({"chapters": "2-9"}, "run from 1 to 3"),
        ({"chapters": "0"}, "no chapters 0"),
        ({"output": "lamp.wav"}, "does not name an audiobook"),
        ({"speed": 9}, "The speed is 9"),
    ],
)
def test_bad_options_are_refused(run, options, message):
    with pytest.raises(InputError, match=message):
        run(**options)


def test_a_dry_run_lists_what_is_read_and_what_is_not(cli):
    write_book()
    result = json.loads(cli("narrate", "lamp.epub", "--dry-run", "--json").out)
    assert (result["title"], result["author"]) == ("The Lamp", "Ann Lee")
    assert (
        result["chapters"][0]["words"] == "Dawn.\n\nThe keeper woke early.\n\nSiobhan was asleep."
    )
    assert [(part["number"], part["reason"]) for part in result["left_out"]] == [
        (3, "Table of contents")
    ]
    table = cli("narrate", "lamp.epub", "--dry-run", "--chapters", "2-3").out
    assert table.index("3  Table of contents") < table.index("2  ../Noon")
    assert "Dawn" not in table
    assert files_here() == ["lamp.epub"]


def test_the_command_says_where_the_work_is_kept(cli, tiny_model, tmp_path):
    write_book()
    done = cli("narrate", "lamp.epub", "--model", tiny_model, "-o", "v1.0/")
    assert f"MB in {tmp_path / 'cache' / 'narration'}" in done.out
    assert "Not read: Table of contents (3)" in done.err
    assert Path("v1.0/01 Dawn.mp3").is_file()
