"""Exports into a folder that already holds something."""

import os
import shutil
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path
from unittest.mock import Mock

import pytest

from tests.export.voices import ADAPTED, BIAS, FIRST, VOICE
from tests.support import ROOT
from voiceclone_cli.api import export as api
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.export.switch import settle, switch

OTHER = VOICE | {"style": VOICE["style"] + 1, FIRST: BIAS}
WITH_A_MODEL = ["kokoro-onnx", "sherpa-onnx", "kokoro-js"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and signals")


def contents(folder="out"):
    """What a program that opens the visible files gets."""
    found = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*")}
    return {n: p.read_bytes() for n, p in found.items() if p.is_file() and not n.startswith(".")}


@pytest.mark.parametrize("target", WITH_A_MODEL)
def test_a_second_voice_is_refused_and_the_first_stays_right(export, target):
    export(target, voice=ADAPTED, name="ann", lang="es")
    before = contents()
    run = export(target, voice=OTHER, name="bo", lang="es")
    assert (run.code, "export of ann" in run.err, contents()) == (2, True, before)


@pytest.mark.parametrize("target", ["kokoro", "mlx-audio"])
@pytest.mark.parametrize("twin", ["Ann+Marie", "ann marie"])
def test_voices_share_a_folder_unless_they_would_get_one_name(export, target, twin):
    for name in ("bo", "Ann Marie"):
        assert export(target, voice=ADAPTED, name=name).code == 0
    before = contents()
    run = export(target, voice=OTHER, name=twin)
    assert (run.code, "export of Ann Marie" in run.err, contents()) == (2, True, before)


def test_an_adapter_is_not_left_beside_a_voice_that_has_none(export):
    export("kokoro", voice=ADAPTED)
    export("kokoro")
    assert list(contents()) == ["af_me.pt"]


def test_the_same_voice_for_another_target_is_refused(export):
    export("kokoro-onnx", lang="es")
    assert "for kokoro-onnx" in export("sherpa-onnx", lang="es").err


def test_two_supertonic_voices_cannot_share_sherpas_files(cli, tiny_model):
    voices = (tiny_model / "voice_styles" / f"{name}.json" for name in ("F1", "M1"))
    flags = ("--for", "sherpa-onnx", "-o", "out", "--model", tiny_model)
    assert [cli("export", voice, *flags).code for voice in voices] == [0, 2]


def test_voices_share_a_model_until_one_would_change_it(export):
    assert [export("kokoro-js", name=name).code for name in ("ann", "bo")] == [0, 0]
    assert "export of ann" in export("kokoro-js", name="bo", voice=ADAPTED).err
    for path in Path("out").glob("af_ann.*"):
        path.unlink()
    assert export("kokoro-js", name="bo", voice=ADAPTED).code == 0


@pytest.mark.parametrize(
    ("target", "lost"),
    [("kokoro-js", "ef_ann.html"), ("kokoro-js", "onnx/model.onnx"), ("sherpa-onnx", "tokens.txt")],
)
def test_an_export_that_lacks_a_file_is_still_not_spoilt(export, target, lost):
    export(target, voice=ADAPTED, name="ann", lang="es")
    Path("out", lost).unlink()
    before = contents()
    run = export(target, voice=OTHER, name="bo", lang="es")
    assert (run.code, "export of ann" in run.err, contents()) == (2, True, before)
    for name in before:
        Path("out", name).unlink()
    assert export(target, voice=OTHER, name="bo", lang="es").code == 0


@pytest.mark.parametrize("target", ["kokoro-onnx", "kokoro-js"])
def test_an_export_without_a_record_is_not_spoilt(export, target):
    export(target, voice=ADAPTED, name="ann")
    Path("out/.voiceclone-export").unlink()
    if target == "kokoro-onnx":  # as the first release noted its files
        for path in Path("out").iterdir():
            write_bytes(path, path.read_bytes(), is_default_name=True)
    before = contents()
    assert (export(target, voice=OTHER, name="bo").code, contents()) == (2, before)


def test_an_export_leaves_nothing_of_the_one_that_it_replaces(export):
    export("kokoro-js")
    export("kokoro-js", voice=ADAPTED, lang="es")
    assert [path.name for path in Path("out").glob("*.bin")] == ["ef_me.bin"]


@posix
def test_an_export_that_runs_out_of_room_leaves_the_earlier_one(export):
    import resource

    export("sherpa-onnx", lang="es")
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    model = Path("model/onnx/model.onnx")
    model.write_bytes(model.read_bytes() + b"\x32\x80\x80\x80\x01" + b" " * 2**21)  # a doc_string
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
    try:
        run = export("sherpa-onnx", voice=OTHER, lang="es")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (run.code, "File too large" in run.err, contents()) == (1, True, before)
    assert len(list(Path("out").iterdir())) == len(before) + 1


OLD = {"a": b"old", "sub/b": b"old", "gone": b"old", "mine": b"the user's"}
NEW = {"a": b"new", "sub/b": b"new", "added": b"new", "mine": b"the user's"}
KILLED_AT_A_STEP = """
import itertools, os, signal, sys
from pathlib import Path
from voiceclone_cli.export.switch import switch

steps = itertools.count()

def hook(event, _):
    if event in ("os.link", "os.symlink") and sys.argv[3] == "False":
        raise PermissionError
    if event in ("os.rename", "os.link", "os.symlink", "os.remove", "os.rmdir"):
        if next(steps) == int(sys.argv[2]):
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(hook)
switch(Path(sys.argv[1]), dict.fromkeys(["a", "sub/b", "added"], b"new"), ["gone"])
"""


def folder_of(files, folder):
    shutil.rmtree(folder, ignore_errors=True)
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@posix
@pytest.mark.slow
@pytest.mark.parametrize("has_links", [True, False])
def test_a_kill_at_any_step_never_leaves_a_mix(tmp_path, has_links):
    for step in count():
        folder = folder_of(OLD, tmp_path / "out")
        command = [sys.executable, "-c", KILLED_AT_A_STEP, folder, str(step), str(has_links)]
        code, left = subprocess.run(command, cwd=ROOT, check=False).returncode, contents(folder)
        if has_links:
            assert left in (OLD, NEW), step
        assert left.items() <= OLD.items() or left.items() <= NEW.items(), step
        settle(folder)
        assert contents(folder) in (OLD, NEW), step
        assert not any(path.is_symlink() or path.name[0] == "." for path in folder.rglob("*"))
        if code != -signal.SIGKILL:
            break
    assert (code, left, step > 10) == (0, NEW, True)


def test_without_links_a_file_in_use_undoes_the_switch(tmp_path, monkeypatch):
    folder, replace = folder_of(OLD, tmp_path / "out"), Path.replace

    def unless_in_use(source, target):
        if source == folder / "sub/b":
            raise OSError("in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "symlink_to", Mock(side_effect=PermissionError))
    monkeypatch.setattr(Path, "replace", unless_in_use)
    with pytest.raises(OSError, match="in use"):
        switch(folder, {"a": b"new", "sub/b": b"new"})
    assert contents(folder) == OLD


@posix
@pytest.mark.parametrize("target", [*WITH_A_MODEL, "kokoro", "mlx-audio", "speech-dispatcher"])
def test_an_export_is_no_wider_than_its_voice(export, cli, target):
    export(target, lang="es")
    Path("me.bin").chmod(0o600)
    for folder in ("out", "fresh"):
        assert cli("export", "me.bin", "--for", target, "-o", folder, "--model", "model").code == 0
        assert {p.stat().st_mode & 0o777 for p in Path(folder).rglob("*") if p.is_file()} == {0o600}


@posix
def test_an_export_is_no_wider_than_the_adapter_of_a_three_file_voice(cli, shared):
    for path in (shared / "released" / "42144af").glob("ref.bin*"):
        shutil.copyfile(path, path.name)
    Path("ref.bin.adapter").chmod(0o600)
    assert cli("export", "ref.bin", "--for", "kokoro", "-o", "out").code == 0
    assert Path("out/ref.adapter.safetensors").stat().st_mode & 0o777 == 0o600


def test_threads_are_limited(export, monkeypatch):
    asked, using_threads = [], api.using_threads
    monkeypatch.setattr(api, "using_threads", lambda n: asked.append(n) or using_threads(n))
    assert (export("kokoro-onnx", "--threads", 1).code, asked) == (0, [1])
