"""Starting the server."""

import asyncio
import logging
import socket
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.config.settings import ConfigLike, load_config
from voiceclone_cli.server.access import Access, is_loopback
from voiceclone_cli.server.app import create_app
from voiceclone_cli.server.connection import Connection
from voiceclone_cli.server.speakers import Speakers
from voiceclone_cli.store.catalog import choose
from voiceclone_cli.tts.library import Library

logger = logging.getLogger(__name__)

GRACE_SECONDS = 3  # for requests to end, once the server is told to stop


@dataclass(frozen=True)
class Server:
    """Listening, with its first model loaded. Requests wait until `run`."""

    url: str
    voices: list[str]
    uvicorn: uvicorn.Server
    listener: socket.socket

    def run(self) -> None:
        # Windows' default loop ends every connection in good order, even one that must be reset.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(self.uvicorn.serve([self.listener]))


def open_server(
    voices: PathLike | None = None,
    *,
    host: str = "127.0.0.1",
    port: int = 8880,
    api_key: str | None = None,
    open_to_all: bool = False,
    default_voice: str | None = None,
    model: PathLike | None = None,
    config: ConfigLike = None,
    threads: int | None = None,
) -> Server:
    if not (is_loopback(host) or api_key or open_to_all):
        raise InputError(
            f"Anyone who can reach '{host}' could speak in these voices. Set --api-key or"
            " VOICECLONE_API_KEY, or add --no-api-key if that is what you mean."
        )
    settings, folder = load_config(config), None if voices is None else Path(voices)
    library = Library(folder, model, settings)
    if model is None and not library.entries():  # nothing is installed yet
        fetched, _ = choose(None, settings.enroll.models, settings.models)
        library = Library(folder, fetched.name, settings)
    speakers = Speakers(library, default_voice, settings, threads)
    if not (names := list(speakers.voices())):
        raise InputError("There is no voice to serve. Give a folder of voice files with --voices.")
    first = speakers.find(default_voice or names[0])
    try:
        speaker, voice = speakers.load(first)
        speaker.read("Hello.", voice, lang=first.language)  # which loads the dictionaries
    except VoicecloneError as error:
        logger.warning("The voice %s will not speak: %s", first.name, error)

    listener = _listen(host, port)
    app = create_app(speakers, Access(api_key, is_loopback(host)))
    server = uvicorn.Server(
        uvicorn.Config(
            app, http=Connection, log_level="warning", timeout_graceful_shutdown=GRACE_SECONDS
        )
    )
    address = f"[{host}]" if ":" in host else host
    return Server(f"http://{address}:{listener.getsockname()[1]}/v1", names, server, listener)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # the latter for a name that cannot be a host's
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
        ) from error
    # asyncio sets this only on sockets of its own. Without it, a reply's end can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
