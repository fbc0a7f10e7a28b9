"""The studio's parts, and the route to each thing that the page can ask of them."""

import shutil
from collections.abc import Callable
from pathlib import Path

from starlette.routing import Route

from voiceclone_cli.server.jobs import Jobs
from voiceclone_cli.studio.books import Books
from voiceclone_cli.studio.endpoints import Endpoint
from voiceclone_cli.studio.engine import Engine
from voiceclone_cli.studio.people import People
from voiceclone_cli.studio.phrases import Phrases
from voiceclone_cli.studio.speech import Pronunciations, Speech, speech_file
from voiceclone_cli.studio.storage import child
from voiceclone_cli.studio.trash import Trash
from voiceclone_cli.studio.voices import VoiceFiles
from voiceclone_cli.studio.wording import Wording
from voiceclone_cli.studio.work import Work

STATIC = Path(__file__).with_name("static")
RECORDING_MEGABYTES, VOICE_MEGABYTES, BOOK_MEGABYTES = 250, 8, 250


def routes(home: Path, engine: Engine, jobs: Jobs, lexicon: Path) -> list[Route]:
    """`home` is the studio's own folder, among the voices."""
    words = Wording(home.parent)
    work = Work(jobs, words)
    trash = Trash(home / "deleted", home.parent, work)
    voices = VoiceFiles(engine, work, trash)
    people = People(home / "recordings", engine, voices, work, trash)
    phrases = Phrases(home / "phrases", engine, trash)
    books = Books(home / "books", engine, work, trash)
    pronunciations = Pronunciations(lexicon)
    shutil.rmtree(temporary := home / "temporary", ignore_errors=True)  # what a kill left
    temporary.mkdir(exist_ok=True)

    def route(request: str, function: Callable[..., object], megabytes: int = 0) -> Route:
        method, path = request.split()
        return Route(path, Endpoint(function, megabytes, temporary, words), methods=[method])

    def static(name: str = "index.html") -> Path:
        return child(STATIC, name)

    def models() -> dict[str, object]:
        download, error = engine.download, engine.error
        return {
            "is_installing": engine.is_installing,
            "progress": download and download._asdict(),
            "error": error and words(error),
        }

    def speech(body: Speech, scratch: Path) -> Path:
        return speech_file(engine, body, scratch)

    return [
        route("GET /", static),
        route("GET /static/{name}", static),
        route("GET /api/models", models),
        route("POST /api/models", engine.start),
        route("GET /api/people", people.listing),
        route("POST /api/people", people.create),
        route("GET /api/people/{id}", people.view),
        route("DELETE /api/people/{id}", people.delete),
        route("POST /api/people/{id}/takes", people.add_take, RECORDING_MEGABYTES),
        route("GET /api/people/{id}/takes/{name}", people.take_audio),
        route("DELETE /api/people/{id}/takes/{name}", people.remove_take),
        route("POST /api/people/{id}/job", people.fit),
        route("DELETE /api/people/{id}/job", people.end_fit),
        route("GET /api/jobs/{id}", work.view),
        route("POST /api/jobs/{id}/cancel", work.cancel),
        route("POST /api/jobs/{id}/resume", work.resume),
        route("GET /api/voices", voices.listing),
        route("POST /api/voices", voices.add, VOICE_MEGABYTES),
        route("GET /api/voices/{name}", voices.download),
        route("PATCH /api/voices/{name}", voices.rename),
        route("DELETE /api/voices/{name}", voices.delete),
        route("GET /api/voices/{name}/apps", voices.apps),
        route("GET /api/voices/{name}/apps/{target}", voices.export),
        route("POST /api/speech", speech),
        route("GET /api/pronunciations", pronunciations.listing),
        route("POST /api/pronunciations", pronunciations.set),
        route("GET /api/phrases", phrases.listing),
        route("POST /api/phrases", phrases.add_spoken),
        route("POST /api/phrases/recorded", phrases.add_recorded, RECORDING_MEGABYTES),
        route("GET /api/phrases/zip", phrases.export),
        route("GET /api/phrases/{id}", phrases.audio),
        route("DELETE /api/phrases/{id}", phrases.delete),
        route("GET /api/books", books.listing),
        route("POST /api/books", books.add, BOOK_MEGABYTES),
        route("GET /api/books/{id}", books.view),
        route("DELETE /api/books/{id}", books.delete),
        route("POST /api/books/{id}/job", books.start),
        route("DELETE /api/books/{id}/job", books.end),
        route("GET /api/books/{id}/audio", books.audio),
        route("GET /api/deleted", trash.listing),
        route("POST /api/deleted/{id}", trash.restore),
        route("DELETE /api/deleted/{id}", trash.erase),
    ]
