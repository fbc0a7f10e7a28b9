"""Fits and narrations, as the page follows them. A job's title is the id of what it works on."""

from pathlib import Path

from voiceclone_cli.server.jobs import Job, Jobs
from voiceclone_cli.studio.storage import MissingError
from voiceclone_cli.studio.wording import Wording


class Work:
    def __init__(self, jobs: Jobs, words: Wording) -> None:
        self.jobs, self._words = jobs, words

    def on(self, id: str) -> Job | None:
        return next((job for job in self.jobs.all() if job.title == id), None)

    def files_in_use(self) -> list[Path]:
        """The voices that unfinished jobs will write, or speak with."""
        jobs = (job for job in self.jobs.all() if job.state != "done")
        return [Path(job.arguments.get("voice") or job.arguments["output"]) for job in jobs]

    def view(self, id: str) -> dict[str, object] | None:
        if not (job := self.on(id)):
            return None
        return {
            "state": job.state,
            "progress": job.progress and job.progress._asdict(),
            "seconds_left": job.seconds_left,
            "warnings": self._words.warnings(job.notices),
            "error": job.error and self._words(job.error),
        }

    def cancel(self, id: str) -> None:
        self.jobs.cancel(self._existing(id))

    def resume(self, id: str) -> None:
        self.jobs.resume(self._existing(id))

    def _existing(self, id: str) -> Job:
        if job := self.on(id):
            return job
        raise MissingError
