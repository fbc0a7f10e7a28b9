"""From a plain function to a route: its arguments come from the request, and it runs in a thread.

Beside the path's own parameters, a function may ask for these by name:

    body     a msgspec type, from the JSON that was sent
    query    a msgspec type, from the query string
    upload   the path of the file that was sent as the body, under the name in `?name=`
    scratch  a folder, which is removed once the reply has been sent

It returns a `Path` to send that file, a `Response`, or anything that JSON can hold.
"""

import asyncio
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_type_hints

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.types import Receive, Scope, Send

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.events import notify
from voiceclone_cli.server.protocol import BODY_SECONDS, Json, read_json
from voiceclone_cli.studio.storage import MissingError, file_name
from voiceclone_cli.studio.wording import Wording

_MEDIA_TYPES = {  # not the system's, since Windows may call a script plain text
    ".css": "text/css",
    ".flac": "audio/flac",
    ".html": "text/html",
    ".js": "text/javascript",
    ".m4b": "audio/mp4",
    ".mp3": "audio/mpeg",
    ".svg": "image/svg+xml",
    ".wav": "audio/wav",
}


@dataclass(frozen=True)
class Endpoint:
    """An ASGI app."""

    function: Callable[..., object]
    most_megabytes: int  # of an upload
    temporary: Path
    words: Wording

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, hints = Request(scope, receive), get_type_hints(self.function)
        with ExitStack() as folders:

            def new_folder() -> Path:
                return Path(folders.enter_context(TemporaryDirectory(dir=self.temporary)))

            try:
                arguments: dict[str, Any] = dict(request.path_params)
                if "body" in hints:
                    arguments["body"] = await read_json(request, hints["body"])
                if "query" in hints:
                    arguments["query"] = _read_query(request, hints["query"])
                if "upload" in hints:
                    arguments["upload"] = await self._receive(request, new_folder())
                if "scratch" in hints:
                    arguments["scratch"] = new_folder()
                result = await run_in_threadpool(self.function, **arguments)
            except ClientDisconnect:
                return
            except VoicecloneError as error:
                raise self._refusal(error) from error
            except OSError as error:
                message = f"A file could not be used: {error.strerror}. Check that there is space."
                raise HTTPException(500, message) from error
            await _response(result, scope["path"])(scope, receive, send)

    async def _receive(self, request: Request, folder: Path) -> Path:
        path = folder / file_name(request.query_params.get("name", ""))
        most = self.most_megabytes * 10**6
        too_large = HTTPException(
            413, f"{path.name} is larger than {self.most_megabytes} MB. Use a smaller file."
        )
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large
        with path.open("wb") as file:
            try:
                async with asyncio.timeout(BODY_SECONDS) as patience:
                    async for part in request.stream():
                        if file.tell() + len(part) > most:
                            raise too_large
                        file.write(part)
                        patience.reschedule(asyncio.get_running_loop().time() + BODY_SECONDS)
            except TimeoutError as error:
                raise HTTPException(408, f"{path.name} did not arrive. Try again.") from error
            file.flush()
            await run_in_threadpool(os.fsync, file.fileno())
        return path

    def _refusal(self, error: VoicecloneError) -> HTTPException:
        if isinstance(error, MissingError):
            return HTTPException(404, error.message)
        notify("failed", error.message, *error.remedies)  # in full, for the terminal
        return HTTPException(400 if isinstance(error, InputError) else 500, self.words(error))


def _read_query(request: Request, form: type[Any]) -> Any:
    try:
        return msgspec.convert(dict(request.query_params), form)
    except msgspec.ValidationError as error:
        raise HTTPException(400, f"The request cannot be used: {error}.") from error


def _response(result: object, route: str) -> Response:
    if isinstance(result, Path):
        media_type = _MEDIA_TYPES.get(result.suffix, "application/octet-stream")
        name = result.name if route.startswith("/api/") else None  # which makes it a download
        return FileResponse(result, media_type=media_type, filename=name)
    return result if isinstance(result, Response) else Json(msgspec.to_builtins(result))
