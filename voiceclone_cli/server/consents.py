"""Recordings in which speakers agree to have their voices copied."""

import hashlib
import re
import secrets
import time
from pathlib import Path

import msgspec
from starlette.exceptions import HTTPException

from voiceclone_cli.base.events import notify
from voiceclone_cli.base.output import no_wider_than, write_bytes

FORMAT = 1
MAX_CONSENTS = 200

_ID = re.compile(r"cons_[0-9a-f]{24}")


class Consent(msgspec.Struct, frozen=True):
    """What is stored as ID.json, beside the recording."""

    format: int
    id: str
    name: str
    language: str
    created_at: int  # Unix time
    sha256: str  # of the recording


class Consents:
    """The consents in `folder`, which only its owner can open."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(0o700, exist_ok=True)

    def all(self) -> list[Consent]:
        """The newest first."""
        found = filter(None, map(_read, self._folder.glob("cons_*.json")))
        return sorted(found, key=lambda consent: (consent.created_at, consent.id), reverse=True)

    def get(self, consent_id: str) -> Consent:
        if _ID.fullmatch(consent_id) and (consent := _read(self._record(consent_id))):
            return consent
        raise HTTPException(404, f"There is no consent {consent_id[:80]!r}.")

    def check_room(self) -> None:
        if len(self.all()) >= MAX_CONSENTS:
            raise HTTPException(400, f"The limit is {MAX_CONSENTS} consents. Delete one first.")

    def add(self, name: str, language: str, recording: Path) -> Consent:
        """`recording` is copied, and lends its permissions."""
        self.check_room()
        content, consent_id = recording.read_bytes(), f"cons_{secrets.token_hex(12)}"
        digest = hashlib.sha256(content).hexdigest()
        consent = Consent(FORMAT, consent_id, name, language, int(time.time()), digest)
        with no_wider_than([recording]):  # the record comes last, so it never lacks its recording
            write_bytes(self._folder / f"{consent_id}{recording.suffix}", content)
            return self._write(consent)

    def rename(self, consent_id: str, name: str) -> Consent:
        return self._write(msgspec.structs.replace(self.get(consent_id), name=name))

    def delete(self, consent_id: str) -> None:
        self._record(self.get(consent_id).id).unlink()
        for recording in self._folder.glob(f"{consent_id}.*"):
            recording.unlink()

    def _record(self, consent_id: str) -> Path:
        return self._folder / f"{consent_id}.json"

    def _write(self, consent: Consent) -> Consent:
        write_bytes(self._record(consent.id), msgspec.json.format(msgspec.json.encode(consent)))
        return consent


def _read(path: Path) -> Consent | None:
    try:
        consent = msgspec.json.decode(path.read_bytes(), type=Consent)
        if (consent.format, consent.id) == (FORMAT, path.stem):
            return consent
    except FileNotFoundError:
        return None
    except (OSError, ValueError):
        pass
    notify("left out", f"{path} is not a consent that this voiceclone can read.")
    return None
