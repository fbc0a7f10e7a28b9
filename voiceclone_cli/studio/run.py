"""Starting the studio."""

import secrets
import threading
import webbrowser
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.output import write_bytes
from voiceclone_cli.base.remedies import give
from voiceclone_cli.config.options import command
from voiceclone_cli.server.access import Access
from voiceclone_cli.server.app import create_app
from voiceclone_cli.server.jobs import Jobs
from voiceclone_cli.server.run import Server, listen
from voiceclone_cli.studio.engine import Engine
from voiceclone_cli.studio.guard import Guard
from voiceclone_cli.studio.options import StudioOptions
from voiceclone_cli.studio.routes import routes


@dataclass(frozen=True)
class Studio:
    """A studio that is listening. Requests wait until `run`."""

    url: str  # with this run's token
    home: Path  # its own folder, among the voices
    server: Server
    jobs: Jobs

    def open_in_browser(self) -> None:
        """By way of a private file, since other users can read a program's arguments."""
        page = f'<!doctype html><meta http-equiv="refresh" content="0; url={self.url}">\n'
        write_bytes(file := self.home / "open.html", page.encode())
        threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()

    def run(self) -> None:
        with self.jobs:
            try:
                self.server.run()
            finally:
                (self.home / "open.html").unlink(missing_ok=True)


@command(StudioOptions)
def open_studio(options: StudioOptions) -> Studio:
    home, token = options.folder / "studio", secrets.token_urlsafe(24)
    try:
        options.folder.mkdir(0o700, parents=True, exist_ok=True)
        home.mkdir(0o700, exist_ok=True)
    except OSError as error:
        message = f"{options.folder} cannot hold the voices: {error.strerror}."
        raise InputError(message, give("voices", to="choose another folder")) from error
    with ExitStack() as on_failure:
        jobs = on_failure.enter_context(Jobs(home / "jobs", options.settings))
        engine = Engine(options, lexicon := home / "lexicon.txt")
        own = routes(home, engine, jobs, lexicon)
        app = Guard(create_app(engine.speakers, Access(token, local=True), own), token)
        server = listen(app, "127.0.0.1", options.port)
        on_failure.pop_all()
    engine.start()
    port = server.listener.getsockname()[1]
    return Studio(f"http://127.0.0.1:{port}/?token={token}", home, server, jobs)
