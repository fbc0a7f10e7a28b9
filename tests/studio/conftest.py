import shutil
import threading
from contextlib import ExitStack

import pytest

from tests.studio.client import Client, until
from tests.tiny_speakers import OFFLINE, record
from voiceclone_cli.server import jobs
from voiceclone_cli.studio.run import open_studio


@pytest.fixture(scope="session")
def speech(tmp_path_factory, tiny_kokoro):
    return record(tmp_path_factory.mktemp("speech") / "memo.wav", tiny_kokoro)


@pytest.fixture
def folder(tmp_path):
    """Its name has a space, as a home's often has."""
    return tmp_path / "My Voices"


@pytest.fixture
def config(tmp_path):
    (tmp_path / "offline.toml").write_text(f"{OFFLINE}[recipes.kokoro]\nsteps = 6")
    return tmp_path / "offline.toml"


@pytest.fixture
def start(folder, config, tiny_kokoro, monkeypatch):
    """Starts a studio on loopback, after stopping the last one, and gives a client for it."""
    monkeypatch.setattr(jobs, "NICENESS", 0)  # or a busy machine would starve them
    with ExitStack() as running:

        def start(**options):
            running.close()
            studio = open_studio(folder, **{"model": tiny_kokoro, "config": config} | options)
            (thread := threading.Thread(target=studio.run)).start()
            running.callback(thread.join)
            running.callback(setattr, studio.server.uvicorn, "should_exit", True)
            client = Client(studio.url)
            until(lambda: not client.get("/api/models")["is_installing"])
            return client

        yield start


@pytest.fixture
def studio(start):
    return start()


@pytest.fixture
def voice_file(tmp_path, tiny_kokoro):
    return shutil.copy(tiny_kokoro / "voices/am_adam.bin", tmp_path / "Ann.bin")
