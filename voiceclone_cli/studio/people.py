"""Making a voice: a person's takes, their consent, and the fit. Each person has a folder."""

import threading
import time
from pathlib import Path
from typing import Any

import msgspec
from starlette.responses import Response

from voiceclone_cli.audio.io.reading import AUDIO_SUFFIXES, read_audio
from voiceclone_cli.audio.io.writing import flac_bytes
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.output import rename, write_bytes
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.result import HeldOutScore
from voiceclone_cli.enrollment.sources import PREVIEW_SUFFIX, is_audio, transcript_path
from voiceclone_cli.studio.engine import Engine
from voiceclone_cli.studio.prompts import prompts
from voiceclone_cli.studio.storage import (
    Record,
    check_room,
    child,
    free_name,
    new_folder,
    read_record,
    records_in,
    typed_name,
    write_record,
)
from voiceclone_cli.studio.takes import Judgement, files_of, judgement_of, strangers, takes_in
from voiceclone_cli.studio.trash import Trash
from voiceclone_cli.studio.voices import VoiceFiles
from voiceclone_cli.studio.work import Work
from voiceclone_cli.text.language import language_name

MOST_PEOPLE, MOST_TAKES = 100, 200
LEAST_SECONDS = 3  # of speech, to start a fit
CONSENT = "This is my own voice, or the speaker has agreed to have it copied."
_RECORD = "person.json"
_STRANGER = "It sounds like another person than the other takes, so it is left out."


class Consent(msgspec.Struct):
    statement: str
    time: float


class Person(Record):
    name: str
    lang: str
    consent: Consent | None = None


class NewPerson(msgspec.Struct):
    name: str
    lang: str


class NewTake(msgspec.Struct):
    text: str = ""  # that was read
    replaces: str = ""


class NewFit(msgspec.Struct):
    consent: bool


class People:
    def __init__(
        self, folder: Path, engine: Engine, voices: VoiceFiles, work: Work, trash: Trash
    ) -> None:
        self._folder, self._engine, self._voices = folder, engine, voices
        self._work, self._trash = work, trash
        self._limit = engine.settings.enroll.reference_seconds
        self._changing = threading.RLock()

    def listing(self) -> dict[str, object]:
        people = [
            {
                "id": f.name,
                "name": p.name,
                "takes": len(takes_in(f)),
                "job": self._work.view(f.name),
            }
            for f, p in records_in(self._folder, _RECORD, Person).items()
        ]
        return {"people": people, "languages": {lang: language_name(lang) for lang in prompts()}}

    def create(self, body: NewPerson) -> dict[str, str]:
        check_room(len(records_in(self._folder, _RECORD, Person)), MOST_PEOPLE, "people")
        if body.lang not in prompts():
            raise InputError("There are no sentences in that language. Choose one from the list.")
        person = Person(typed_name(body.name), body.lang)
        write_record((folder := new_folder(self._folder)) / _RECORD, person)
        return {"id": folder.name}

    def view(self, id: str) -> dict[str, object]:
        folder, person = self._open(id)
        takes, job = self._takes(folder), self._work.on(id)
        return {
            "name": person.name,
            "lang": person.lang,
            "prompts": prompts().get(person.lang, []),
            "takes": takes,
            "good_seconds": sum(take["speech_seconds"] for take in takes if not take["faults"]),
            "goal_seconds": self._limit,
            "consent": CONSENT,
            "job": self._work.view(id),
            "result": _outcome(job.result) if job and job.result else None,
        }

    def delete(self, id: str) -> dict[str, str]:
        folder, person = self._open(id)
        self.end_fit(id)
        return self._trash.put(f"The recordings of {person.name}", [folder])

    def add_take(self, id: str, upload: Path, query: NewTake) -> dict[str, str]:
        """It is stored before it is judged. One with no usable speech is refused."""
        folder, person = self._open(id)
        if upload.suffix not in AUDIO_SUFFIXES:
            raise InputError(f"{upload.name} is not a recording. Use a WAV, MP3, M4A or a video.")
        with self._changing:
            self._refuse_during_a_fit(id)
            replaced = query.replaces and self._take(folder, query.replaces)
            check_room(len(takes_in(folder)) - bool(replaced), MOST_TAKES, "takes")
            taken = [path.stem for path in (*folder.iterdir(), *self._trash.from_folder(folder))]
            if upload.name.endswith(PREVIEW_SUFFIX):  # which would hide it from `takes_in`
                taken.append(upload.stem)
            take = folder / (free_name(upload.stem, taken) + upload.suffix)
            if query.text:
                write_bytes(transcript_path(take), f"{query.text}\n".encode())
            rename(upload, take)
            if not (judgement := self._judgement(take)).speech_seconds:
                for path in files_of(take):
                    path.unlink(missing_ok=True)
                raise InputError(judgement.faults[0])
            if replaced:
                self._trash.put(f"{replaced.stem} of {person.name}", files_of(replaced))
        return {"id": take.name}

    def remove_take(self, id: str, name: str) -> dict[str, str]:
        folder, person = self._open(id)
        with self._changing:
            self._refuse_during_a_fit(id)
            take = self._take(folder, name)
            return self._trash.put(f"{take.stem} of {person.name}", files_of(take))

    def take_audio(self, id: str, name: str) -> Path | Response:
        """Browsers play few of the formats that are read here, so the rest are converted."""
        take = self._take(self._open(id)[0], name)
        if take.suffix == ".flac":
            return take
        return Response(flac_bytes(read_audio(take), synthetic=False), media_type="audio/flac")

    def fit(self, id: str, body: NewFit) -> None:
        folder, person = self._open(id)
        if not body.consent:
            raise InputError("A voice is made only with its owner's consent. Confirm it first.")
        with self._changing:
            self._refuse_during_a_fit(id)
            takes = [take for take in self._takes(folder) if take["speech_seconds"]]
            if sum(take["speech_seconds"] for take in takes) < LEAST_SECONDS:
                raise InputError(
                    f"At least {LEAST_SECONDS} seconds of speech are needed. Add more."
                )
            models, suffix = self._engine.enrolling()
            person.consent = Consent(CONSENT, time.time())
            write_record(folder / _RECORD, person)
            self.end_fit(id)
            is_default_lang = self._engine.settings.say.lang.startswith(person.lang)
            self._work.jobs.start(
                "enroll",
                id,
                recordings=[folder / take["id"] for take in takes],
                output=self._voices.free_path(person.name, suffix),
                lang=None if is_default_lang else person.lang,  # None also finds the accent
                **models,
            )

    def end_fit(self, id: str) -> None:
        """Go back to recording. A finished voice stays, and an unfinished one is deleted."""
        if job := self._work.on(id):
            self._work.jobs.forget(job)
        if job and job.state != "done":  # or else the name may be another fit's by now
            outputs = Outputs(Path(job.arguments["output"]))
            if outputs.voice.exists() and outputs.takes_unfinished():
                self._trash.put(f"The unfinished voice {outputs.voice.stem}", [outputs.voice])
            outputs.remove_checkpoint()

    def _open(self, id: str) -> tuple[Path, Person]:
        folder = child(self._folder, id)
        return folder, read_record(folder / _RECORD, Person)

    def _take(self, folder: Path, name: str) -> Path:
        if not is_audio(take := child(folder, name)):
            raise InputError("That is not a take. Reload the page.")
        return take

    def _judgement(self, take: Path) -> Judgement:
        return judgement_of(take, self._engine.encoder(), self._limit)

    def _takes(self, folder: Path) -> list[dict[str, Any]]:
        from voiceclone_cli.enrollment.recordings import text_beside  # imports SciPy

        with self._changing:
            takes = takes_in(folder)
            judgements = [*map(self._judgement, takes)]
        others = strangers(judgements, self._engine.encoder()) if takes else set()
        return [
            {
                "id": take.name,
                "name": take.stem,
                "text": text_beside(take),
                "seconds": judgement.seconds,
                "speech_seconds": 0 if index in others else judgement.speech_seconds,
                "faults": [_STRANGER] if index in others else judgement.faults,
                "notes": judgement.notes,
            }
            for index, (take, judgement) in enumerate(zip(takes, judgements, strict=True))
        ]

    def _refuse_during_a_fit(self, id: str) -> None:
        job = self._work.on(id)
        if job and job.state != "done":
            raise InputError("A voice is being made from these takes. Finish or discard it first.")


def _outcome(result: dict[str, Any]) -> dict[str, object]:
    """Not `similarity`, which is by the encoder that the fit was made to please."""
    scores, voice = result["likeness"], Path(result["voice"])
    return {
        "voice": voice.stem if voice.exists() else None,
        "likeness": scores and scores | {"share": HeldOutScore(**scores).share},
        "has_encoder": result["after"]["similarity"] is not None,
        **{key: result[key] for key in ("speech_seconds", "improved", "word_check", "advice")},
    }
