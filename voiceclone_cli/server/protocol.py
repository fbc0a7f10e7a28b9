"""What OpenAI's clients send, and the errors that they understand."""

import asyncio
import base64
import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from voiceclone_cli.audio.io.encoding import FORMATS, RAW, Format
from voiceclone_cli.base.errors import InputError

MAX_CHARACTERS = 4096  # as at OpenAI
MAX_BODY_BYTES = 128 << 10  # room for that text and as much of instructions, all escaped
BODY_SECONDS = 30  # for it to arrive
_EVENT_BYTES = 24_000  # of audio. aiohttp, which many clients use, refuses very long lines.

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
_LANG_CODES = {  # Kokoro-FastAPI's
    "a": "en-US", "b": "en-GB", "e": "es", "f": "fr", "h": "hi",
    "i": "it", "j": "ja", "p": "pt", "z": "zh",
}  # fmt: skip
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


Body = TypeVar("Body")


class _VoiceId(msgspec.Struct):
    id: str


class SpeechRequest(msgspec.Struct):
    """`model` and `instructions` are ignored: the voice decides the model."""

    input: str
    voice: str | _VoiceId
    response_format: str | None = None
    speed: Annotated[float, msgspec.Meta(ge=0.25, le=4)] | None = None
    stream_format: Literal["audio", "sse"] | None = None
    # Not in OpenAI's API. The last two are Kokoro-FastAPI's.
    lang: str | None = None
    lang_code: str | None = None
    volume_multiplier: Annotated[float, msgspec.Meta(ge=0, le=10)] | None = None

    @property
    def voice_name(self) -> str:
        return self.voice if isinstance(self.voice, str) else self.voice.id

    @property
    def language(self) -> str | None:
        return self.lang or _LANG_CODES.get((self.lang_code or "").lower(), self.lang_code)


class Json(JSONResponse):
    """A JSON response in ASCII, so that even a file name that is not UTF-8 can be sent."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


async def read_speech_request(request: Request) -> SpeechRequest:
    wanted = await read_json(request, SpeechRequest)
    if len(wanted.input) > MAX_CHARACTERS:
        raise HTTPException(
            400,
            f"The input has {len(wanted.input):,} characters, and the limit is"
            f" {MAX_CHARACTERS:,}. Send it in parts.",
        )
    return wanted


async def read_json(request: Request, form: type[Body]) -> Body:
    # A page cannot send this type elsewhere without a CORS permission.
    require_media_type(request, "application/json")
    body = await read_body(request, MAX_BODY_BYTES, BODY_SECONDS)
    try:
        return msgspec.json.decode(body, type=form)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise HTTPException(400, f"The body cannot be used: {error}.") from error


def require_media_type(request: Request, media_type: str) -> None:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != media_type:
        raise HTTPException(415, f"Send the body with `Content-Type: {media_type}`.")


def find_format(name: str) -> tuple[str, Format]:
    """The media type and the format that a `response_format` stands for."""
    if name not in _RESPONSE_FORMATS:
        known = ", ".join(_RESPONSE_FORMATS)
        raise InputError(f"There is no response_format {name!r}. Choose from: {known}.")
    media_type, form = _RESPONSE_FORMATS[name]
    form.check_installed()
    return media_type, form


def audio_events(audio: bytes) -> Iterator[bytes]:
    for start in range(0, len(audio), _EVENT_BYTES):
        encoded = base64.b64encode(audio[start : start + _EVENT_BYTES]).decode()
        yield _event(type="speech.audio.delta", audio=encoded)


def done_event(characters: int, seconds: float) -> bytes:
    """These models have no tokens to bill, so a character counts as one, and so do 20 ms."""
    frames = round(seconds * 50)
    usage = {"input_tokens": characters, "output_tokens": frames}
    return _event(type="speech.audio.done", usage=usage | {"total_tokens": characters + frames})


def _event(**fields: object) -> bytes:
    return f"data: {json.dumps(fields)}\n\n".encode()


def error_response(error: HTTPException) -> Json:
    status = error.status_code
    content = {
        "message": error.detail,
        "type": "invalid_request_error" if status < 500 else "server_error",
        "param": None,
        "code": _CODES.get(status, "server_error"),
    }
    return Json({"error": content}, status, error.headers)


async def read_body(request: Request, most_bytes: int, seconds: float) -> bytes:
    too_large = HTTPException(413, f"The body may have at most {most_bytes:,} bytes.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(seconds):
            async for part in request.stream():
                body += part
                if len(body) > most_bytes:
                    raise too_large
    except TimeoutError as error:
        raise HTTPException(408, f"The body did not arrive in {seconds} s.") from error
    return bytes(body)
