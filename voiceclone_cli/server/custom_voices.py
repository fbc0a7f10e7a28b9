"""The voices that clients make: fitting them, naming their files, and deleting them."""

import hashlib
import logging
import re
import shutil
import threading
import time
import unicodedata
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec
from starlette.exceptions import HTTPException

from voiceclone_cli.base.errors import InputError, VoicecloneError
from voiceclone_cli.base.names import folded, some_of
from voiceclone_cli.base.output import no_wider_than
from voiceclone_cli.server.consents import Consent, Consents
from voiceclone_cli.server.jobs import Jobs
from voiceclone_cli.server.speakers import Speakers
from voiceclone_cli.server.uploads import Upload, about_the_recording, staged
from voiceclone_cli.speech.voices import Voices
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.voice_files import read_voice, stored_metadata, voice_files_in, write_voice

logger = logging.getLogger(__name__)

MAX_VOICES = 100
MAX_FITS = 4  # running or waiting to
_ID_CHARACTERS = 48  # at four bytes each, a file's name still has room for its ending
_RESERVED = re.compile(r"(?i)default|con|prn|aux|nul|(com|lpt)\w")  # by voice marks, or by Windows
_NO_RETRY = {"x-should-retry": "false"}  # or OpenAI's clients would run the whole fit twice more


class Origin(msgspec.Struct, frozen=True):
    """What a custom voice's file holds in its metadata, under `custom`."""

    name: str
    created_at: int  # Unix time
    consent: Consent
    request: str  # a digest of the name, the consent's id and the sample


class CustomVoice(NamedTuple):
    file: Path  # its stem is the voice's id
    origin: Origin


class CustomVoices:
    """Those in `folder`, with their consents in `folder/consents`. Threads may share it.

    A voice appears in the folder only when it is finished, and its sample is not kept.
    """

    def __init__(self, folder: Path, voices: Voices, speakers: Speakers) -> None:
        self._folder, self._voices, self._speakers = folder.absolute(), voices, speakers
        self._uploads = self._folder / ".fits" / "uploads"
        try:
            self.consents = Consents(self._folder / "consents")
            self._jobs = Jobs(self._uploads.parent, voices.config)  # which locks that folder
            for job in self._jobs.all():  # of a server that was killed. Their clients have gone.
                self._jobs.forget(job)
            shutil.rmtree(self._uploads, ignore_errors=True)
            self._uploads.mkdir(0o700, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"{folder} cannot take new voices: {error.strerror}. Make it writable."
            ) from error
        self._fits: dict[Origin, Future[CustomVoice]] = {}
        self._finisher = ThreadPoolExecutor(1)
        self._lock = threading.Lock()

    def close(self) -> None:
        self._jobs.close()
        self._finisher.shutdown()

    def add_consent(self, upload: Upload) -> Consent:
        with self._lock, staged(upload, self._uploads) as recording:
            return self.consents.add(upload.fields["name"], upload.fields["language"], recording)

    def delete_consent(self, consent_id: str) -> None:
        """A consent lasts as long as any voice that was made with it."""
        with self._lock:
            origins = [*self._fits, *(voice.origin for voice in self._stored())]
            if names := sorted({o.name for o in origins if o.consent.id == consent_id}):
                message = f"First delete the voices made with this consent: {some_of(names)}."
                raise HTTPException(400, message)
            self.consents.delete(consent_id)

    def create(self, upload: Upload) -> Future[CustomVoice]:
        """A request that is repeated, as by a client that timed out, gets the first one's voice."""
        name, consent_id = upload.fields["name"], upload.fields["consent"]
        request = hashlib.sha256(f"{name}\n{consent_id}\n".encode() + upload.content).hexdigest()
        with self._lock, ExitStack() as cleanup:
            origin = Origin(name, int(time.time()), self.consents.get(consent_id), request)
            stored = self._stored()
            for earlier, fit in self._fits.items():
                if earlier.request == request:
                    return fit
            for voice in stored:
                if voice.origin.request == request:
                    done: Future[CustomVoice] = Future()
                    done.set_result(voice)
                    return done
            if len(stored) + len(self._fits) >= MAX_VOICES:
                raise HTTPException(400, f"The limit is {MAX_VOICES} voices. Delete one first.")
            if len(self._fits) >= MAX_FITS:
                message = f"The server is busy making {MAX_FITS} voices. Try again later."
                raise HTTPException(429, message, {"Retry-After": "60"})
            sample = cleanup.enter_context(staged(upload, self._uploads))
            self._fits[origin] = self._start(origin, sample, cleanup)
            return self._fits[origin]

    def delete(self, voice_id: str) -> None:
        """Never a file that came to the folder in another way."""
        with self._lock:
            if not (files := [v.file for v in self._stored() if v.file.stem == voice_id]):
                raise HTTPException(404, f"There is no custom voice {voice_id[:80]!r}.")
            files[0].unlink()

    def _stored(self) -> list[CustomVoice]:
        found = []
        for file in voice_files_in(self._folder):
            with suppress(msgspec.ValidationError):
                origin = msgspec.convert(stored_metadata(file).get("custom"), Origin)
                found.append(CustomVoice(file, origin))
        return found

    def _start(self, origin: Origin, sample: Path, cleanup: ExitStack) -> Future[CustomVoice]:
        """Queue the fit. What is in `cleanup` is put off until it has ended."""
        model = self._voices.default_source()
        suffix = families()[self._voices.models.open(model).family].voice_suffixes[0]
        fitted = sample.with_name(f"voice{suffix}")
        job = self._jobs.start("enroll", origin.name, recordings=sample, output=fitted, model=model)
        cleanup.callback(self._jobs.forget, job)
        afterwards = cleanup.pop_all()

        def finish() -> CustomVoice:
            self._jobs.wait(job)
            for notice in job.notices:
                if notice.is_warning or notice.kind == "consent":
                    logger.warning("%s", about_the_recording(notice.message, sample))
            with self._lock, afterwards:
                del self._fits[origin]
                if job.state != "done":
                    raise _failure(job.error.message if job.error else "It was stopped.", sample)
                return self._publish(fitted, origin)

        return self._finisher.submit(finish)

    def _publish(self, fitted: Path, origin: Origin) -> CustomVoice:
        try:
            voice = read_voice(fitted)
            metadata = voice.metadata | {"custom": msgspec.to_builtins(origin)}
            file = self._folder / f"{self._free_id(origin.name)}{fitted.suffix}"
            with no_wider_than([fitted]):
                write_voice(file, replace(voice, metadata=metadata))
        except VoicecloneError as error:
            raise _failure(error.message, None) from error
        return CustomVoice(file, origin)

    def _free_id(self, name: str) -> str:
        """`name` as any system allows a file's, and numbered if a file or a voice has it."""
        letters = (c if unicodedata.category(c)[0] in "LMN" or c in " _" else "-" for c in name)
        stem = re.sub("-+", "-", "".join(letters))[:_ID_CHARACTERS].strip("- ") or "voice"
        files = (file.stem for file in self._folder.iterdir())
        taken = {*map(folded, [*files, *self._speakers.voices()])}
        ids = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        return next(i for i in ids if folded(i) not in taken and not _RESERVED.fullmatch(i))


def _failure(cause: str, sample: Path | None) -> HTTPException:
    """A cause that names the sample is the client's to mend. Any other may hold a path."""
    logger.warning("A voice could not be made. %s", cause)
    if sample and str(sample) in cause:
        return HTTPException(400, about_the_recording(cause, sample))
    return HTTPException(500, "The voice could not be made. The server's log says why.", _NO_RETRY)
