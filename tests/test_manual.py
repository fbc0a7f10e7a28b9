"""The README's commands work, and the manual's links lead somewhere."""

import re
import shlex
import shutil

import pytest

from tests.support import ROOT, SAMPLES
from voiceclone_cli.config import settings as config

README = ROOT / "README.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def test_the_readme_commands_run(cli, tmp_path, tiny_model, monkeypatch):
    """The user's own config puts a miniature in place of the default model."""
    (tmp_path / "own.toml").write_text(
        f"enroll.models = ['supertonic-3']\nenroll.speaker_encoders = ['spectral']\n"
        f"[models.supertonic-3]\npath = '{tiny_model}'\nsteps = 2"
    )
    monkeypatch.setattr(config, "user_config_path", lambda: tmp_path / "own.toml")
    shutil.copytree(SAMPLES, tmp_path / "samples")
    commands = re.findall(r"(?:^|&& )voiceclone (.*)", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert len(commands) >= 2
    for command in commands:
        run = cli(*shlex.split(command, comments=True))
        assert run.code == 0, f"{command}: {run.err}"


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
