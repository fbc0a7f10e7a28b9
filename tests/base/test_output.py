import errno
import os
import stat
import subprocess
import sys
import tempfile
from types import SimpleNamespace

import pytest

from tests.support import piped
from voiceclone_cli.base import output as files
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.input import read_bytes, rereading_pipes
from voiceclone_cli.base.output import check_output, claiming, replacing, write_bytes


def test_a_full_disk_leaves_the_earlier_file_and_no_scratch(tmp_path):
    path = tmp_path / "voice.json"
    path.write_text("earlier")
    with pytest.raises(VoicecloneError, match="No space left"), replacing(path) as scratch:
        scratch.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_the_scratch_of_a_killed_run_goes_when_its_file_is_next_written(tmp_path):
    dies = (
        "import os, pathlib, sys; from voiceclone_cli.base.output import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as scratch: scratch.touch(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", dies, tmp_path / "[a].json"], check=True)
    write_bytes(tmp_path / "b.json", b"")
    assert len(list(tmp_path.glob(".*.part"))) == 1
    write_bytes(tmp_path / "[a].json", b"")
    assert {path.name for path in tmp_path.iterdir()} == {"[a].json", "b.json"}


def test_an_output_may_not_be_an_input_under_another_name(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "ref.wav").touch()
    with pytest.raises(InputError, match="also an input"):
        check_output(tmp_path / "sub" / ".." / "ref.wav", [tmp_path / "ref.wav"])


def test_an_unwritable_place_is_found_beforehand(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        check_output(tmp_path / "file" / "voice.json")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions_from_the_first_byte(tmp_path, mode):
    (path := tmp_path / "a.wav").touch()
    path.chmod(mode)
    with replacing(path) as scratch:
        assert mode_of(scratch) == mode
        scratch.write_text("new")
    assert (path.read_text(), mode_of(path)) == ("new", mode)


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_is_written_through(tmp_path, dangling):
    (tmp_path / "far").mkdir()
    link, target = tmp_path / "a.wav", tmp_path / "far" / "b.wav"
    link.symlink_to("far/b.wav")
    if not dangling:
        target.write_text("earlier")
    write_bytes(link, b"new")
    assert link.is_symlink() and target.read_text() == "new"


@pytest.mark.parametrize(
    "write", [check_output, lambda path: write_bytes(path, b"", is_default_name=True)]
)
def test_a_read_only_file_and_a_pipe_are_refused(tmp_path, write):
    (path := tmp_path / "a.wav").write_text("earlier")
    path.chmod(0o444)
    with pytest.raises(InputError, match=r"a\.wav is read-only"):
        write(path)
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "b.wav").symlink_to("pipe")
    with pytest.raises(InputError, match=r"b\.wav is a pipe"):
        write(tmp_path / "b.wav")
    assert path.read_text() == "earlier" and (tmp_path / "pipe").is_fifo()


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_default_name_replaces_only_our_own_unchanged_output(tmp_path, caplog):
    (path := tmp_path / "f0.npy").write_text("the user's")
    write_bytes(path, b"one", is_default_name=True)
    assert "f0.kept-1.npy" in caplog.text
    write_bytes(path, b"two", is_default_name=True)
    assert contents(tmp_path) == {"f0.npy": "two", "f0.kept-1.npy": "the user's"}

    written = path.stat()
    path.write_text("2.0")
    os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))
    write_bytes(path, b"three", is_default_name=True)
    assert contents(tmp_path) == {
        "f0.npy": "three",
        "f0.kept-1.npy": "the user's",
        "f0.kept-2.npy": "2.0",
    }


def test_a_default_name_that_links_to_a_users_file_leaves_that_file_alone(tmp_path):
    (tmp_path / "song.wav").write_text("the user's")
    (tmp_path / "speech.wav").symlink_to("song.wav")
    write_bytes(tmp_path / "speech.wav", b"new", is_default_name=True)
    assert (tmp_path / "speech.kept-1.wav").is_symlink()
    assert contents(tmp_path)["song.wav"] == "the user's"


def test_a_run_that_fails_moves_nothing_aside(tmp_path):
    (path := tmp_path / "speech.wav").write_text("the user's")
    with pytest.raises(KeyboardInterrupt), replacing(path, is_default_name=True):
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"speech.wav": "the user's"}


def test_a_second_writer_leaves_the_first_ones_scratch_alone(tmp_path):
    with replacing(path := tmp_path / "a.wav") as scratch:
        scratch.write_text("slow")
        write_bytes(path, b"quick")
    assert contents(tmp_path) == {"a.wav": "slow"}


def test_a_claim_keeps_others_out_until_its_holder_is_killed(tmp_path):
    holds = (
        "import pathlib, sys; from voiceclone_cli.base.output import claiming\n"
        "with claiming(pathlib.Path(sys.argv[1])): print(flush=True); sys.stdin.read()"
    )
    (link := tmp_path / "link.bin").symlink_to(path := tmp_path / "me.bin")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holds, path], **pipes) as holder:
        holder.stdout.readline()
        for name in (path, link):
            with pytest.raises(InputError, match="Another run is writing"), claiming(name):
                pass
        holder.kill()
    with claiming(path), claiming(tmp_path / "you.bin"):
        pass
    assert list(tmp_path.iterdir()) == [link]


def test_an_endless_pipe_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("voiceclone_cli.base.input.MAX_PIPE_BYTES", 10)
    with rereading_pipes(), pytest.raises(InputError, match="too large"):
        read_bytes(piped(tmp_path / "pipe", bytes(11)), 100)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
@pytest.mark.parametrize(
    ("source_mode", "earlier_mode", "wanted"),
    [(0o600, None, 0o600), (0o440, 0o666, 0o640), (0o644, 0o600, 0o600), (0o400, 0o644, 0o600)],
)
def test_what_is_made_from_a_file_is_never_wider_than_it(
    tmp_path, source_mode, earlier_mode, wanted
):
    (source := tmp_path / "me.wav").touch()
    source.chmod(source_mode)
    made = tmp_path / "me.bin"
    if earlier_mode:
        made.touch()
        made.chmod(earlier_mode)
    with files.no_wider_than([source]), replacing(made) as scratch:
        assert stat.S_IMODE(scratch.stat().st_mode) == wanted
    assert stat.S_IMODE(made.stat().st_mode) == wanted


@pytest.mark.skipif(getattr(os, "geteuid", lambda: 1)(), reason="only root may choose a group")
def test_a_sources_group_does_not_open_the_result_to_another_group(tmp_path):
    (source := tmp_path / "me.wav").touch()
    os.chown(source, -1, 4321)
    source.chmod(0o640)
    with files.no_wider_than([source]):
        write_bytes(tmp_path / "me.bin", b"")
    assert stat.S_IMODE((tmp_path / "me.bin").stat().st_mode) == 0o600


def test_a_file_that_a_virus_scanner_holds_is_replaced_once_it_lets_go(tmp_path, monkeypatch):
    rename, refusals = os.replace, [PermissionError(errno.EACCES, "Access is denied")] * 2

    def held_at_first(source, target):
        if refusals:
            raise refusals.pop()
        rename(source, target)

    monkeypatch.setattr(os, "replace", held_at_first)
    write_bytes(tmp_path / "me.bin", b"new")
    assert (tmp_path / "me.bin").read_bytes() == b"new"
    assert not refusals


def test_a_folder_that_windows_closes_is_tried_once(tmp_path, monkeypatch):
    """There `os.access` calls any folder writable, and `tempfile` then tries name after name."""
    tries = []

    def denied(*arguments, **options):
        tries.append(arguments)
        assert len(tries) < 5
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "open", denied)
    monkeypatch.setattr(tempfile, "_os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(tempfile, "_O_TMPFILE_WORKS", False, raising=False)
    with pytest.raises(InputError, match="cannot be written: Access is denied"):
        check_output(tmp_path / "me.bin")
