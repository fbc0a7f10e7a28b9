"""Recordings that clients send as multipart forms."""

import tempfile
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import filetype
import soundfile
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from voiceclone_cli.audio.io.encoding import libsndfile_name
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Events
from voiceclone_cli.enrollment.recordings import read_clips
from voiceclone_cli.server.protocol import read_body, require_media_type

MAX_FILE_BYTES = 10 << 20  # as at OpenAI
MAX_SECONDS = 600
MAX_FIELD_CHARACTERS = 100
UPLOAD_SECONDS = 120  # for it to arrive
_FORM_BYTES = 16 << 10  # beside the file


class Upload(NamedTuple):
    fields: dict[str, str]
    content: bytes

    @property
    def suffix(self) -> str:
        """By the content. The name that the client gave is never used."""
        return f".{filetype.guess_extension(self.content) or 'audio'}"


async def read_upload(request: Request, file_field: str, *text_fields: str) -> Upload:
    require_media_type(request, "multipart/form-data")
    body = await read_body(request, MAX_FILE_BYTES + _FORM_BYTES, UPLOAD_SECONDS)

    async def stream() -> AsyncGenerator[bytes, None]:
        yield body

    try:
        form = await MultiPartParser(request.headers, stream(), max_files=1, max_fields=8).parse()
    except (MultiPartException, ValueError) as error:
        raise HTTPException(400, f"The form cannot be read: {error}") from error
    try:
        if not isinstance(file := form.get(file_field), UploadFile):
            raise HTTPException(400, f"Send a recording as `{file_field}`.")
        if len(content := await file.read()) > MAX_FILE_BYTES:
            raise HTTPException(413, f"A recording may have at most {MAX_FILE_BYTES:,} bytes.")
        return Upload({name: checked_text(name, form.get(name)) for name in text_fields}, content)
    finally:
        await form.close()


def checked_text(field: str, value: object) -> str:
    text = " ".join(value.split()) if isinstance(value, str) else ""
    if not 0 < len(text) <= MAX_FIELD_CHARACTERS:
        raise HTTPException(400, f"Send `{field}`, as 1 to {MAX_FIELD_CHARACTERS} characters.")
    return text


@contextmanager
def staged(upload: Upload, parent: Path) -> Iterator[Path]:
    """The recording as a private file, in a folder of its own that goes when the block ends.

    One that is too long, or that holds no speech, is refused.
    """
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        (path := Path(folder, f"recording{upload.suffix}")).touch(0o600)
        path.write_bytes(upload.content)
        try:
            if any(seconds > MAX_SECONDS for seconds in _times_in(path)):
                raise InputError(f"{path} is longer than {MAX_SECONDS // 60} minutes. Cut it.")
            with Events(on_notice=lambda notice: None).listening():  # a fit will tell of them
                read_clips([path], MAX_SECONDS)
        except InputError as error:
            raise HTTPException(400, about_the_recording(error.message, path)) from error
        yield path


def about_the_recording(message: str, path: Path) -> str:
    """`message` without the path, which is not the client's to see."""
    message = message.replace(str(path), "the recording")
    return message[:1].upper() + message[1:]


def _times_in(path: Path) -> Iterator[float]:
    """Times that the recording reaches, in order. A small file can hold hours, so none is kept."""
    with suppress(soundfile.LibsndfileError), soundfile.SoundFile(libsndfile_name(path)) as file:
        if file.frames < 2**62:  # more stands for "unknown"
            yield file.frames / file.samplerate
            return
    if find_spec("av"):
        from voiceclone_cli.audio.io.media import open_track

        with open_track(path, path) as track:
            yield from accumulate(len(block) / track.samplerate for block in track.all_blocks())
