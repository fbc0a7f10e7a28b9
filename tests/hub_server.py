"""A stand-in for the model hub, and for any other download site, on the loopback interface."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants
import huggingface_hub.utils._http

from voiceclone_cli.store.published import layout_of


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.requests.append(self.path)
        content = hub.files.get(self.path)
        self.send_response(hub.status or (404 if content is None else 200))
        content = b"" if hub.status or content is None else content
        revision = self.path.partition("/resolve/")[2].partition("/")[0]
        self.send_header("X-Repo-Commit", revision if len(revision) == 40 else "a" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self.status = None  # when set, the answer to every request

    def publish(self, source, files=None):
        """Serve a source's files, each holding its own name."""
        for file in layout_of(source).files if files is None else files:
            address = f"/{source.repo}/resolve/{source.revision or 'main'}/{file}"
            self.files[address] = file.encode()

    def stop(self):
        self.shutdown()
        self.server_close()


@contextmanager
def local_hub(folder, monkeypatch):
    """Point the hub's client at a new `Hub`, with every cache empty and inside `folder`."""
    hub = Hub()
    threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(folder / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(huggingface_hub.utils._http.time, "sleep", lambda _: None)  # its retries
    for variable in ("HOME", "USERPROFILE", "VOICECLONE_CACHE"):
        monkeypatch.setenv(variable, str(folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SUPERTONIC_CACHE_DIR", raising=False)
    try:
        yield hub
    finally:
        hub.stop()
