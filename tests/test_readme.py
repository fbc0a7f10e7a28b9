"""The README's commands work, and the docs point at what exists."""

import re
import shlex
import shutil

import pytest

from tests.support import ROOT, SAMPLES
from voiceclone_cli.config import settings as config

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_readme_commands_run(cli, tmp_path, tiny_model, monkeypatch):
    """The user's own config puts a miniature in place of the default model."""
    (tmp_path / "own.toml").write_text(
        f"enroll.models = ['supertonic-3']\nenroll.speaker_encoders = ['spectral']\n"
        f"[models.supertonic-3]\npath = '{tiny_model}'\nsteps = 2"
    )
    monkeypatch.setattr(config, "user_config_path", lambda: tmp_path / "own.toml")
    shutil.copytree(SAMPLES, tmp_path / "samples")
    commands = re.findall(r"(?:^|&& )voiceclone (.*)", PAGES[0].read_text("utf-8"), re.MULTILINE)
    assert len(commands) >= 5
    for command in commands:
        run = cli(*shlex.split(command, comments=True))
        assert run.code == 0, f"{command}: {run.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", page.read_text("utf-8"))  # what is in code is no link
    for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
        assert (page.parent / target).exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_modules_that_a_page_names_exist(page):
    for name in re.findall(r"`([\w/]+/\w+\.py)`", page.read_text("utf-8")):
        assert (ROOT / name).exists() or (ROOT / "voiceclone_cli" / name).exists(), name
