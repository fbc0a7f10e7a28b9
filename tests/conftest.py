import os
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from tests.models import campplus, kokoro_folder, tiny_kokoro, tiny_model  # noqa: F401
from tests.support import SHARED
from voiceclone_cli.cli.app import main
from voiceclone_cli.config import settings as config

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    """Whatever downloads a model is slow, however short its work."""
    if "kokoro_folder" in item.fixturenames:
        item.add_marker("kokoro")
    if item.get_closest_marker("kokoro") or item.get_closest_marker("released"):
        item.add_marker("slow")


@pytest.fixture(scope="session", autouse=True)
def _own_cores():
    """Parallel workers divide the cores, or their threads would spin waiting for each other."""
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    if workers > 1 and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        index = int(os.environ["PYTEST_XDIST_WORKER"].removeprefix("gw"))
        os.sched_setaffinity(0, own := cores[index % len(cores) :: workers])
        threadpool_limits(len(own))


@pytest.fixture(scope="session", autouse=True)
def _private_folders(tmp_path_factory):
    """Keep the developer's own config and caches out of the tests. The hub's cache stays."""
    home = tmp_path_factory.mktemp("home")
    (own := home / "voiceclone" / "config.toml").parent.mkdir()
    own.write_text('[enroll]\ntranscriber = ""\nfeature_model = ""')  # both would be downloaded
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(config, "user_config_path", lambda: own)
        patch.setenv("XDG_CONFIG_HOME", str(home))
        patch.setenv("VOICECLONE_CACHE", str(home / "cache"))
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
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
