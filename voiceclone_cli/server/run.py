"""Starting the server."""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.input import PathLike
from voiceclone_cli.base.remedies import give
from voiceclone_cli.config.options import Options, command
from voiceclone_cli.server.access import ANY_PAGE, Access, as_origin, is_loopback
from voiceclone_cli.server.app import create_app
from voiceclone_cli.server.connection import Connection
from voiceclone_cli.server.speakers import Speakers
from voiceclone_cli.speech.library import Library
from voiceclone_cli.speech.voices import Voices

GRACE_SECONDS = 3  # for requests to end, once the server is told to stop


@dataclass(frozen=True)
class Server:
    """A server that is listening. Requests wait until `run`."""

    url: str
    voices: list[str]
    uvicorn: uvicorn.Server
    listener: socket.socket
    resources: ExitStack = field(default_factory=ExitStack)  # closed when it stops

    def run(self) -> None:
        # Windows' default loop ends every connection in good order, even one that must be reset.
        with self.resources, asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(self.uvicorn.serve([self.listener]))


@dataclass(frozen=True)
class ServeOptions(Options):
    voices: PathLike | None = None  # a folder
    _: KW_ONLY
    host: str = "127.0.0.1"
    port: int = 8880
    api_key: str | None = None
    no_api_key: bool = False  # lets other machines in without one
    default_voice: str | None = None
    model: PathLike | None = None
    lexicon: PathLike | None = None
    allow_origin: str | Sequence[str] = ()  # of web pages, such as http://localhost:3000
    allow_enroll: bool = False  # lets clients add voices to the folder

    @property
    def origins(self) -> Sequence[str]:
        given = self.allow_origin
        return [given] if isinstance(given, str) else given or ()


@command(ServeOptions)
def open_server(options: ServeOptions) -> Server:
    host = options.host
    if not (is_loopback(host) or options.api_key or options.no_api_key):
        raise InputError(
            f"Anyone who can reach '{host}' could speak in these voices.",
            give("api_key", to="keep others out"),
            give("no_api_key", True, to="let them in"),
        )
    origins = tuple(map(as_origin, options.origins))
    if not options.api_key and set(origins) & set(ANY_PAGE):
        raise InputError(
            "Any web page could speak in these voices.",
            give("api_key", to="keep others out"),
            give("allow_origin", "http://localhost:3000", to="let in one site"),
        )
    if options.allow_enroll and options.voices is None:
        raise InputError("New voices need a folder.", give("voices", to="name one"))
    voices = Voices(options.settings, options.model)
    library = Library(voices, None if options.voices is None else Path(options.voices))
    lexicon = None if options.lexicon is None else Path(options.lexicon)
    speakers = Speakers(library, options.default_voice, options.settings, lexicon)
    speakers.read_lexicon()  # a faulty one is refused now
    if not speakers.voices():
        voices.default_source()  # which installs a model
    if not (names := list(speakers.voices())):
        raise InputError("There is no voice to serve.", give("voices", to="serve a folder of them"))
    speakers.warm_up()
    access, more = Access(options.api_key, is_loopback(host), origins), []
    with ExitStack() as resources:
        if options.allow_enroll and options.voices is not None:
            require_extra("serve", "python_multipart", "Taking recordings")
            from voiceclone_cli.server.custom_voices import CustomVoices  # slow to import
            from voiceclone_cli.server.enrolling import Enrolling

            custom = CustomVoices(Path(options.voices), voices, speakers)
            more = Enrolling(resources.enter_context(closing(custom)), access).routes()
        server = listen(create_app(speakers, access, more), host, options.port)
        return replace(server, voices=names, resources=resources.pop_all())


def listen(app: ASGIApp, host: str, port: int) -> Server:
    listener = _bind(host, port)
    config = uvicorn.Config(
        app, http=Connection, log_level="warning", timeout_graceful_shutdown=GRACE_SECONDS
    )
    address = f"[{host}]" if ":" in host else host
    url = f"http://{address}:{listener.getsockname()[1]}/v1"
    return Server(url, [], uvicorn.Server(config), listener)


def _bind(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # the latter for a name that cannot be a host's
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}.",
            give("port", to="choose another"),
        ) from error
    # asyncio sets this only on sockets of its own. Without it, a reply's end can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
