"""OpenAI's routes for consents and custom voices."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.routing import Route

from voiceclone_cli.server.access import Access
from voiceclone_cli.server.consents import Consent
from voiceclone_cli.server.custom_voices import CustomVoices
from voiceclone_cli.server.protocol import Json, read_json
from voiceclone_cli.server.uploads import checked_text, read_upload

MAX_REQUESTS = 16  # each may hold a recording in memory

_CONSENT = "audio.voice_consent"
_LANGUAGE_TAG = re.compile(r"[a-zA-Z]{2,3}([-_][a-zA-Z0-9]{1,8})*")


class _Renaming(msgspec.Struct):
    name: str


class _Page(msgspec.Struct):
    after: str | None = None
    limit: Annotated[int, msgspec.Meta(ge=1, le=100)] = 20


class Enrolling:
    def __init__(self, voices: CustomVoices, access: Access) -> None:
        self._voices, self._consents, self._access = voices, voices.consents, access
        self._requests = asyncio.Semaphore(MAX_REQUESTS)

    def routes(self) -> list[Route]:
        return [
            self._route("POST", "voice_consents", self._add_consent),
            self._route("GET", "voice_consents", self._list_consents),
            self._route("GET", "voice_consents/{id}", self._get_consent),
            self._route("POST", "voice_consents/{id}", self._rename_consent),
            self._route("DELETE", "voice_consents/{id}", self._delete_consent),
            self._route("POST", "voices", self._create_voice),
            self._route("DELETE", "voices/{id}", self._delete_voice),
        ]

    def _route(self, method: str, path: str, work: Callable[[Request], Awaitable[object]]) -> Route:
        async def endpoint(request: Request) -> Json:
            self._access.check(request)
            if self._requests.locked():
                message = f"The server is busy with {MAX_REQUESTS} requests. Try again shortly."
                raise HTTPException(429, message, {"Retry-After": "2"})
            with suppress(ClientDisconnect, asyncio.CancelledError):
                async with self._requests:
                    return Json(await work(request))
            raise HTTPException(503, "The server is stopping.")  # or else nobody is listening

        return Route(f"/v1/audio/{path}", endpoint, methods=[method])

    async def _add_consent(self, request: Request) -> object:
        self._consents.check_room()
        upload = await read_upload(request, "recording", "name", "language")
        if not _LANGUAGE_TAG.fullmatch(upload.fields["language"]):
            raise HTTPException(400, "Send `language` as a tag, such as en-US.")
        return _described(await run_in_threadpool(self._voices.add_consent, upload))

    async def _list_consents(self, request: Request) -> object:
        try:
            wanted = msgspec.convert(dict(request.query_params), _Page, strict=False)
        except msgspec.ValidationError as error:
            raise HTTPException(400, f"The query cannot be used: {error}.") from error
        consents = self._consents.all()
        if wanted.after:
            consents = consents[consents.index(self._consents.get(wanted.after)) + 1 :]
        page = consents[: wanted.limit]
        return {
            "object": "list",
            "data": [_described(consent) for consent in page],
            "first_id": page[0].id if page else None,
            "last_id": page[-1].id if page else None,
            "has_more": len(consents) > len(page),
        }

    async def _get_consent(self, request: Request) -> object:
        return _described(self._consents.get(request.path_params["id"]))

    async def _rename_consent(self, request: Request) -> object:
        name = checked_text("name", (await read_json(request, _Renaming)).name)
        return _described(self._consents.rename(request.path_params["id"], name))

    async def _delete_consent(self, request: Request) -> object:
        await run_in_threadpool(self._voices.delete_consent, request.path_params["id"])
        return {"id": request.path_params["id"], "object": _CONSENT, "deleted": True}

    async def _create_voice(self, request: Request) -> object:
        """The reply waits for the fit, which goes on even if the client leaves."""
        upload = await read_upload(request, "audio_sample", "name", "consent")
        fit = await run_in_threadpool(self._voices.create, upload)
        file, origin = await asyncio.shield(asyncio.wrap_future(fit))
        return {
            "id": file.stem,
            "object": "audio.voice",
            "type": "audio_sample",
            "name": origin.name,
            "created_at": origin.created_at,
        }

    async def _delete_voice(self, request: Request) -> object:
        await run_in_threadpool(self._voices.delete, request.path_params["id"])
        return {"id": request.path_params["id"], "object": "audio.voice.deleted", "deleted": True}


def _described(consent: Consent) -> dict[str, object]:
    fields = ("id", "name", "language", "created_at")
    return {"object": _CONSENT} | {field: getattr(consent, field) for field in fields}
