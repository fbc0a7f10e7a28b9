"""The manual's commands work, and its links lead somewhere.

Every page directly under docs/ is a job page. Each line of its `sh` blocks is run, in order, in a
folder of the reader's files. A line must write the files that it names after an option in
`OUTPUT_OPTIONS`, after `>`, or in a comment such as `# writes me.bin`.

If a new line needs a text file, put it in tests/reader_files/. The fixture of that name makes the
others. A line that cannot be run gets its reason in `NOT_RUN`.
"""

import io
import re
import shlex
import shutil
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile

import voiceclone_cli
from tests.support import ROOT, SAMPLES
from tests.tiny_speakers import OFFLINE, record
from voiceclone_cli.config import settings as config
from voiceclone_cli.tts.voice_files import read_voice

README = ROOT / "README.md"
JOB_PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
OUTPUT_OPTIONS = {"-o", "--subtitles", "--report", "--plot"}
NOT_RUN = {  # how a command begins, and why it is not run
    "python3 -m venv": "the tests have their environment",
    "source .venv": "the tests have their environment",
    "pip install": "needs the network",
    "pytest": "is this suite",
    "voiceclone models download": "needs the network",
    "voiceclone record": "needs a microphone",
    "voiceclone serve": "runs until it is stopped",
    "voiceclone studio": "runs until it is stopped",
}
TYPED_FILES = ROOT / "tests/reader_files"
RECORDINGS = ["ann/one.wav", "recordings/ann.wav", "recordings/bo/one.wav"]
RECORDINGS += ["take.wav", "takes/verse.wav"]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def commands(page):
    """Each command in the page's `sh` blocks, with its comment."""
    blocks = [body for kind, body in FENCED.findall(page.read_text("utf-8")) if kind == "sh"]
    lines = [line for block in blocks for line in block.splitlines()]
    return [command.strip() for line in lines for command in line.split(" && ")]


def is_excused(command):
    return command.startswith(tuple(NOT_RUN))


@pytest.fixture(scope="module")
def reader_files(tmp_path_factory, tiny_kokoro, tiny_model):
    """The files that the pages take a reader to have, and a config that names miniature models."""
    folder = shutil.copytree(TYPED_FILES, tmp_path_factory.mktemp("manual") / "reader")
    (folder / "own.toml").write_text(
        f"{OFFLINE}[models.kokoro]\npath = '{tiny_kokoro}'\nsteps = 2\n"
        f"[models.supertonic-3]\npath = '{tiny_model}'\nsteps = 1\n[say]\nflow_steps = 2"
    )
    for kind, body in FENCED.findall((ROOT / "docs/read-aloud.md").read_text("utf-8")):
        if kind == "text":
            (folder / "words.txt").write_text(body, "utf-8")

    shutil.copytree(SAMPLES, folder / "samples")
    speech, rate = soundfile.read(SAMPLES / "ref.wav")
    speech = speech[: 4 * rate]
    for name in RECORDINGS:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, speech, rate)
    soundfile.write(folder / "interview.mp3", np.pad(speech, (25 * rate, 40 * rate)), rate)

    # The miniature can align only its own speech, and without that a voice gets no adapter.
    me = record(folder / "me.wav", tiny_kokoro)
    assert voiceclone_cli.enroll(me, folder / "me.bin", config=folder / "own.toml").adapter
    (folder / "me.preview.wav").unlink()
    return folder


@pytest.fixture
def reader_folder(page, reader_files, tmp_path, monkeypatch):
    shutil.copytree(reader_files, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(config, "user_config_path", lambda: tmp_path / "own.toml")
    if any(Path("me.bin") in promised_files(command) for command in commands(page)):
        (tmp_path / "me.bin").unlink()


def take_redirection(arguments, sign):
    """Remove `sign FILE` from the arguments, and return the file."""
    if sign not in arguments:
        return None
    at = arguments.index(sign)
    path = Path(arguments[at + 1])
    del arguments[at : at + 2]
    return path


def promised_files(command):
    words = shlex.split(command, comments=True)
    names = [name for option, name in pairwise(words) if option in OUTPUT_OPTIONS and name != "-"]
    names += re.findall(r"[\w/.]+\.\w+", command.partition("# writes")[2])
    return [Path(name) for name in names]


def assert_usable(path):
    if path.is_dir():
        assert any(path.iterdir()), path
    elif path.suffix in (".wav", ".mp3", ".opus", ".flac"):
        samples, rate = soundfile.read(path)
        assert len(samples) > rate / 10, path
        assert 1e-4 < np.abs(samples).max() < 2, path
    elif path.suffix in (".bin", ".json", ".pt", ".safetensors") and path.name != "voices.bin":
        read_voice(path)
    elif path.suffix == ".srt":
        assert "-->" in path.read_text("utf-8")
    else:
        assert path.stat().st_size > 0, path


@pytest.mark.usefixtures("reader_folder")
@pytest.mark.parametrize(
    "page",
    [README, *(pytest.param(p, marks=pytest.mark.slow) for p in JOB_PAGES[1:] if commands(p))],
    ids=page_id,
)
def test_a_page_s_commands_write_what_it_says(page, cli, monkeypatch):
    for command in commands(page):
        if is_excused(command):
            continue
        program, *arguments = shlex.split(command, comments=True)
        assert program == "voiceclone", f"Give a reason in NOT_RUN for: {command}"
        promised = promised_files(command)
        assert not any(path.exists() for path in promised), f"Already there: {command}"
        source, target = take_redirection(arguments, "<"), take_redirection(arguments, ">")
        with monkeypatch.context() as shell:
            if source:
                shell.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(source.read_bytes())))
            if target:
                shell.setattr(sys, "stdout", stdout := io.TextIOWrapper(io.BytesIO()))
            run = cli(*arguments)
        assert run.code == 0, f"{command}: {run.err}"
        if target:
            target.write_bytes(stdout.buffer.getvalue())
            promised.append(target)
        assert promised or run.out, f"No result: {command}"
        for path in promised:
            assert_usable(path)


@pytest.mark.parametrize("start", NOT_RUN)
def test_every_excuse_is_needed(start):
    assert any(command.startswith(start) for page in JOB_PAGES for command in commands(page))


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    """Those that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link within the project. What is in code is no link."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]+`", "", prose(page)))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert set(PAGES) - {README} <= {target for target, _ in links(README)}


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_the_modules_that_a_page_names_exist(page):
    for name in re.findall(r"`([\w/]+/\w+\.py)`", page.read_text("utf-8")):
        assert (ROOT / name).exists() or (ROOT / "voiceclone_cli" / name).exists(), name


def test_the_pages_that_the_source_names_exist():
    folders = ["benchmarks", "configs", "examples", "scripts", "tests", "voiceclone_cli"]
    files = [path for folder in folders for path in (ROOT / folder).rglob("*")]
    for path in files:
        if path.suffix in (".py", ".toml", ".c"):
            for name in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8")):
                assert (ROOT / name).exists(), f"{path} names {name}"
