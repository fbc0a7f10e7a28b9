"""What OpenAI's clients send, and the errors that they understand."""

import asyncio
import json
from typing import Annotated, Any, Literal

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from voiceclone_cli.audio.io.encoding import FORMATS, RAW, Format
from voiceclone_cli.base.errors import InputError

MAX_CHARACTERS = 4096  # as at OpenAI
MAX_BODY_BYTES = 128 << 10  # room for that text and as much of instructions, all escaped
BODY_SECONDS = 30  # for it to arrive

OPENAI_MODELS = ("tts-1", "tts-1-hd", "gpt-4o-mini-tts")
OPENAI_VOICES = (
    "alloy", "ash", "ballad", "cedar", "coral", "echo", "fable",
    "marin", "nova", "onyx", "sage", "shimmer", "verse",
)  # fmt: skip

_RESPONSE_FORMATS = {
    "mp3": ("audio/mpeg", FORMATS[".mp3"]),
    # The encoder takes under half the time at 48 kHz that it does at 24.
    "opus": ("audio/ogg", FORMATS[".opus"]._replace(rates=(48_000,))),
    "aac": ("audio/aac", FORMATS[".aac"]),
    "flac": ("audio/flac", FORMATS[".flac"]),
    "wav": ("audio/wav", FORMATS[".wav"]),
    "pcm": ("audio/pcm", RAW._replace(rates=(24_000,))),  # no header could state another rate
}
_CODES = {
    400: "invalid_request",
    401: "invalid_api_key",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    408: "request_timeout",
    413: "request_too_large",
    415: "unsupported_media_type",
    429: "rate_limit_exceeded",
}


class _VoiceId(msgspec.Struct):
    id: str


class SpeechRequest(msgspec.Struct):
    """`model` and `instructions` are ignored: the voice decides the model."""

    input: str
    voice: str | _VoiceId
    response_format: str | None = None
    speed: Annotated[float, msgspec.Meta(ge=0.25, le=4)] | None = None
    stream_format: Literal["audio", "sse"] | None = None
    lang: str | None = None  # not in OpenAI's API

    @property
    def voice_name(self) -> str:
        return self.voice if isinstance(self.voice, str) else self.voice.id


class Json(JSONResponse):
    """A JSON response in ASCII, so that even a file name that is not UTF-8 can be sent."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


async def read_speech_request(request: Request) -> SpeechRequest:
    body = await _read_body(request)
    try:
        wanted = msgspec.json.decode(body, type=SpeechRequest)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HTTPException(400, f"The body is not a speech request: {error}.") from error
    if len(wanted.input) > MAX_CHARACTERS:
        raise HTTPException(
            400,
            f"The input has {len(wanted.input):,} characters, and the limit is"
            f" {MAX_CHARACTERS:,}. Send it in parts.",
        )
    return wanted


def find_format(name: str) -> tuple[str, Format]:
    """The media type and the format that a `response_format` stands for."""
    if name not in _RESPONSE_FORMATS:
        known = ", ".join(_RESPONSE_FORMATS)
        raise InputError(f"There is no response_format {name!r}. Choose from: {known}.")
    media_type, form = _RESPONSE_FORMATS[name]
    form.check_installed()
    return media_type, form


def error_response(error: HTTPException) -> Json:
    status = error.status_code
    content = {
        "message": error.detail,
        "type": "invalid_request_error" if status < 500 else "server_error",
        "param": None,
        "code": _CODES.get(status, "server_error"),
    }
    return Json({"error": content}, status, error.headers)


async def _read_body(request: Request) -> bytes:
    too_large = HTTPException(413, f"The body may have at most {MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = b""
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for part in request.stream():
                if len(body := body + part) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError as error:
        raise HTTPException(408, f"The body did not arrive in {BODY_SECONDS} s.") from error
    return body
