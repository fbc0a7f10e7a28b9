"""The routes."""

import logging
from collections.abc import Callable, Sequence

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.routing import Route

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.server.access import Access
from voiceclone_cli.server.protocol import OPENAI_MODELS, Json, error_response
from voiceclone_cli.server.speakers import Speakers
from voiceclone_cli.server.speech import Speech

logger = logging.getLogger(__name__)


def create_app(speakers: Speakers, access: Access, more: Sequence[Route] = ()) -> Starlette:
    """OpenAI's speech API, and `more` routes. It opens no socket and loads no model."""

    def voices() -> list[dict[str, object]]:
        return [
            {"id": name, "name": name}
            | {key: getattr(entry, key) for key in ("language", "adapted", "finished")}
            for name, entry in speakers.voices().items()
        ]

    models = [
        {"id": name, "name": name, "object": "model", "created": 0, "owned_by": "voiceclone"}
        for name in OPENAI_MODELS
    ]

    def listing(path: str, content: Callable[[], object]) -> Route:
        def endpoint(request: Request) -> Json:
            access.check_listing(request)
            try:
                return Json(content())
            except InputError as error:
                raise HTTPException(500, "The folder of voices cannot be read.") from error

        return Route(path, endpoint)

    async def health(request: Request) -> Json:
        """For any caller, since it tells nothing. It needs no thread, so it answers under load."""
        return Json({"status": "ok"})

    async def explain(request: Request, error: Exception) -> Json:
        unforeseen = HTTPException(500, "The server failed. Its log says why.")
        if isinstance(error, VoicecloneError):  # which may hold a path
            logger.warning("%s", error)
        return error_response(error if isinstance(error, HTTPException) else unforeseen)

    routes = [
        Route("/v1/audio/speech", Speech(speakers, access), methods=["POST"]),
        listing("/v1/models", lambda: {"object": "list", "data": models}),
        # Not OpenAI's. Open WebUI asks for these two, and wyoming-openai for voices after /test.
        listing("/v1/audio/voices", lambda: {"voices": voices()}),
        listing("/v1/audio/models", lambda: {"models": models}),
        listing("/v1/test", lambda: {"status": "ok"}),
        Route("/health", health),
        *more,
    ]
    pages = Middleware(
        CORSMiddleware,
        allow_origins=access.origins,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["*"],  # OpenAI's clients send many of their own
    )
    return Starlette(
        routes=routes,
        middleware=[pages] if access.origins else [],
        exception_handlers=dict.fromkeys((HTTPException, VoicecloneError, Exception), explain),
    )
