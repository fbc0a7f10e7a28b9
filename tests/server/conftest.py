import shutil
import threading
from contextlib import ExitStack

import openai
import pytest

from voiceclone_cli.server.run import open_server


@pytest.fixture
def folder(tmp_path, tiny_model):
    (tmp_path / "voices").mkdir()
    shutil.copy(tiny_model / "voice_styles" / "F2.json", tmp_path / "voices" / "me.json")
    return tmp_path / "voices"


@pytest.fixture
def serve(folder, tiny_model):
    """Starts a server on loopback, and gives OpenAI's client for it."""
    with ExitStack() as stack:

        def start(model=tiny_model, **options):
            server = open_server(folder, port=0, model=model, threads=1, **options)
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server.uvicorn, "should_exit", True)
            direct = openai.DefaultHttpxClient(trust_env=False)  # never through a proxy
            client = openai.OpenAI(
                base_url=server.url, api_key="key", max_retries=0, timeout=60, http_client=direct
            )
            start.last, start.thread = server, thread
            return stack.enter_context(client)

        yield start


@pytest.fixture
def client(serve):
    return serve()
