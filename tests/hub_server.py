"""A stand-in for the model hub, and for any other download site, on the loopback interface."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub.constants
import huggingface_hub.utils._http

from voiceclone_cli.store.manifests import manifest_of, release_of

# What the hub says beside each status, as `hf_raise_for_status` reads it.
HEADERS = {
    401: {"X-Error-Message": "Invalid username or password."},
    429: {"RateLimit": '"resolvers";r=0;t=55', "RateLimit-Policy": '"fixed window";q=3000;w=300'},
}


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        if not self.path.startswith("/api/"):  # which the library asks of its own accord, once
            hub.requests.append(self.path)
        status, headers = hub.answer(self.command, self.path)
        content = hub.files[self.path] if status == 200 else b""
        if status in (200, 404):
            revision = self.path.partition("/resolve/")[2].partition("/")[0]
            headers["X-Repo-Commit"] = revision if len(revision) == 40 else "a" * 40
            headers["ETag"] = f'"{hashlib.sha256(content).hexdigest()}"'
        self.send_response(status)
        for name, value in (headers | HEADERS.get(status, {})).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    request_queue_size = 32

    def __init__(self, monkeypatch):
        super().__init__(("127.0.0.1", 0), Handler)
        self._monkeypatch = monkeypatch
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.requests = []
        self.status = None  # when set, the answer to every request
        self.gated = set()  # repositories
        self.limited_downloads = 0  # this many meet the rate limit, after their HEAD did not

    def answer(self, method, path):
        """As the hub answers somebody who is not logged in."""
        repo, is_hub, _ = path.partition("/resolve/")
        if self.status:
            return self.status, {}
        if method == "GET" and self.limited_downloads:
            self.limited_downloads -= 1
            return 429, {}
        if repo[1:] in self.gated:
            return 401, {"X-Error-Code": "GatedRepo"}
        if path in self.files:
            return 200, {
                "X-HF-Warning": "unauthenticated; You are sending unauthenticated requests."
            }
        if is_hub and not any(file.startswith(f"{repo}/resolve/") for file in self.files):
            return 401, {}  # it does not tell a missing repository from a private one
        return 404, {"X-Error-Code": "EntryNotFound"}

    def publish(self, source, files=None):
        """Serve a source's files, each holding its own name."""
        for file in manifest_of(source).files if files is None else files:
            self.put(source, file, file.encode())

    def put(self, source, file, content):
        """Serve one file, whose hash is from now on the published one."""
        self.files[f"/{source.repo}/resolve/{source.revision or 'main'}/{file}"] = content
        if file in (hashes := release_of(source).sha256):
            self._monkeypatch.setitem(hashes, file, hashlib.sha256(content).hexdigest())

    def stop(self):
        self.shutdown()
        self.server_close()


@contextmanager
def local_hub(folder, monkeypatch):
    """Point the hub's client at a new `Hub`, with every cache empty and inside `folder`."""
    hub = Hub(monkeypatch)
    threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
    template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", hub.url)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(folder / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(huggingface_hub.utils._http.time, "sleep", lambda _: None)  # its retries
    monkeypatch.setattr(huggingface_hub.utils._http, "_WARNED_TOPICS", set(), raising=False)
    for variable in ("HOME", "USERPROFILE", "VOICECLONE_CACHE"):
        monkeypatch.setenv(variable, str(folder))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("SUPERTONIC_CACHE_DIR", raising=False)
    try:
        yield hub
    finally:
        hub.stop()
