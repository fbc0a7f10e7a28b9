import os
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import settings

from tests.models import campplus, kokoro_folder, tiny_model  # noqa: F401
from tests.support import SHARED
from voiceclone_cli import config
from voiceclone_cli.cli.app import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    """Keep the developer's own config and caches out of the tests. The hub's cache stays."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(config, "user_config_path", lambda: home / "config.toml")
        patch.setenv("VOICECLONE_CACHE", str(home / "cache"))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of oracles, recordings and encoders that sits beside the checkout."""
    if not SHARED.is_dir():
        missing = pytest.fail if os.environ.get("VOICECLONE_REQUIRE_SHARED") else pytest.skip
        missing("needs the reference data in ../shared")
    return SHARED


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run `voiceclone ARGUMENTS` in this process, with `tmp_path` as the working directory."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code or 0, *capsys.readouterr())

    return run
