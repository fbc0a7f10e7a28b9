"""`POST /v1/audio/speech`: taking turns at the model, and streaming what it makes."""

import asyncio
import base64
import json
import logging
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from voiceclone_cli.audio.io.encoding import encode_stream, resampled
from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.server.access import Access
from voiceclone_cli.server.protocol import SpeechRequest, find_format, read_speech_request
from voiceclone_cli.server.speakers import Speakers

logger = logging.getLogger(__name__)

Encoded = Generator[bytes, None, None]

MAX_REQUESTS = 32  # speaking or waiting to
STALL_SECONDS = 120  # a client that reads nothing for so long loses its place


class Speech:
    """An ASGI endpoint. The model uses every core, so requests take turns, a piece at a time."""

    def __init__(self, speakers: Speakers, access: Access) -> None:
        self._speakers, self._access = speakers, access
        self._requests = 0
        self._turn = asyncio.Lock()  # first come, first served
        self._worker = ThreadPoolExecutor(1)  # always the same thread, which reuses its memory

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        self._access.check_speech(request)
        # The client has left or has stopped reading, or the server is stopping.
        with suppress(ClientDisconnect, TimeoutError, asyncio.CancelledError):
            wanted = await read_speech_request(request)
            with self._place_in_queue():
                media_type, parts = await run_in_threadpool(self._prepare, wanted)
                try:
                    await self._respond(request, send, media_type, parts)
                finally:
                    self._worker.submit(parts.close)  # after the piece that it may be making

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

    def _prepare(self, wanted: SpeechRequest) -> tuple[str, Encoded]:
        try:
            media_type, form = find_format(wanted.response_format or "mp3")
            speech, rate = self._speakers.stream(wanted)
        except VoicecloneError as error:
            raise HTTPException(
                400 if isinstance(error, InputError) else 500, str(error)
            ) from error
        reply_rate = form.rate_for(rate)
        parts = encode_stream(resampled(speech, rate, reply_rate), form, reply_rate)
        if wanted.stream_format == "sse":
            return "text/event-stream", _as_events(parts)
        return media_type, parts

    async def _respond(self, request: Request, send: Send, media_type: str, parts: Encoded) -> None:
        """The status waits for the first piece, so that a failure there is still a JSON error."""
        started = False
        try:
            while (part := await self._next(request, parts)) is not None:
                if not started:
                    headers = [(b"content-type", media_type.encode())]
                    await send({"type": "http.response.start", "status": 200, "headers": headers})
                    started = True
                async with asyncio.timeout(STALL_SECONDS):
                    await send({"type": "http.response.body", "body": part, "more_body": True})
            await send({"type": "http.response.body"})
        except VoicecloneError as error:
            logger.warning("%s", error)
            if not started:
                raise HTTPException(500, "Speaking failed. The server's log says why.") from error
            # Left unfinished, the response tells the client that the audio is cut short.

    async def _next(self, request: Request, parts: Encoded) -> bytes | None:
        async with self._turn:
            if await request.is_disconnected():
                raise ClientDisconnect
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._worker, lambda: next(parts, None))


def _as_events(parts: Encoded) -> Encoded:
    def event(**fields: str) -> bytes:
        return f"data: {json.dumps(fields)}\n\n".encode()

    with closing(parts):
        for part in parts:
            yield part and event(type="speech.audio.delta", audio=base64.b64encode(part).decode())
    yield event(type="speech.audio.done")
