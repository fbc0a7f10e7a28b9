"""`POST /v1/audio/speech`: taking turns at the model, and streaming what it makes."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.server.access import Access
from voiceclone_cli.server.protocol import SpeechRequest, read_speech_request
from voiceclone_cli.server.reply import Encoded, Reply, prepare_reply
from voiceclone_cli.server.speakers import Speakers

logger = logging.getLogger(__name__)

MAX_REQUESTS = 32  # speaking or waiting to
SHORT_CHARACTERS = 120  # a request of up to so many goes first


class _Lane:
    """Requests take turns in it, a piece at a time, since a model uses every core."""

    def __init__(self, gives_way_to: "_Lane | None" = None) -> None:
        self._gives_way_to = gives_way_to
        self._turn = asyncio.Lock()  # first come, first served
        self._worker = ThreadPoolExecutor(1)  # always the same thread, which reuses its memory

    async def next_part(self, request: Request, parts: Encoded) -> bytes | None:
        async with self._turn:
            if self._gives_way_to:
                async with self._gives_way_to._turn:  # to those waiting now, so it never starves
                    pass
            if await request.is_disconnected():
                raise ClientDisconnect
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._worker, lambda: next(parts, None))

    def leave(self, parts: Encoded) -> None:
        self._worker.submit(parts.close)  # after the piece that it may be making


class Speech:
    """An ASGI endpoint.

    A piece of a long text takes seconds and cannot be interrupted. So short requests have a lane of
    their own: they start at once, beside that piece, and the long text's next piece waits for them.
    """

    def __init__(self, speakers: Speakers, access: Access) -> None:
        self._speakers, self._access = speakers, access
        self._requests = 0
        self._short = _Lane()
        self._long = _Lane(gives_way_to=self._short)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        self._access.check(request)
        # The client has left or has been cut off, or the server is stopping.
        with suppress(ClientDisconnect, asyncio.CancelledError):
            wanted = await read_speech_request(request)
            lane = self._short if len(wanted.input) <= SHORT_CHARACTERS else self._long
            with self._place_in_queue():
                reply = await run_in_threadpool(self._prepare, wanted)
                try:
                    await _respond(request, send, reply, lane)
                finally:
                    lane.leave(reply.parts)

    @contextmanager
    def _place_in_queue(self) -> Iterator[None]:
        if self._requests >= MAX_REQUESTS:
            message = f"The server is busy with {MAX_REQUESTS} requests. Try again shortly."
            raise HTTPException(429, message, {"Retry-After": "2"})
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1

    def _prepare(self, wanted: SpeechRequest) -> Reply:
        try:
            return prepare_reply(wanted, self._speakers)
        except VoicecloneError as error:  # without its remedies, which are for a command line
            status = 400 if isinstance(error, InputError) else 500
            raise HTTPException(status, error.message) from error


async def _respond(request: Request, send: Send, reply: Reply, lane: _Lane) -> None:
    """The status waits for the first bytes, so that a failure before them is a JSON error."""
    started = False
    try:
        while (part := await lane.next_part(request, reply.parts)) is not None:
            if part and not started:
                headers = [(b"content-type", reply.media_type.encode())]
                await send({"type": "http.response.start", "status": 200, "headers": headers})
                started = True
            if part:
                await send({"type": "http.response.body", "body": part, "more_body": True})
        await send({"type": "http.response.body"})
    except VoicecloneError as error:
        logger.warning("%s", error)
        if not started:
            raise HTTPException(500, "Speaking failed. The server's log says why.") from error
        # Left unfinished, the response tells the client that the audio is cut short.
