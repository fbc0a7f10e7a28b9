"""Recordings to a voice file."""

from collections.abc import Sequence
from pathlib import Path

from voiceclone_cli.audio.stretch import WHOLE, Stretch
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Events, Listener
from voiceclone_cli.base.input import PathLike, rereading_pipes
from voiceclone_cli.base.output import claiming
from voiceclone_cli.config.settings import ConfigLike, load_config
from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.results.result import Enrolled
from voiceclone_cli.enrollment.run import run
from voiceclone_cli.enrollment.sources import name_of, recordings_in


@rereading_pipes()
def enroll(
    recordings: PathLike | Sequence[PathLike],
    output: PathLike | None = None,
    *,
    model: PathLike | None = None,
    speaker_encoder: PathLike | None = None,
    presets: PathLike | None = None,
    steps: int | None = None,
    seed: int | None = None,
    start: float | str | None = None,
    end: float | str | None = None,
    transcript: str | None = None,
    lang: str | None = None,
    keep_pace: bool = False,
    adapt: bool = True,
    report: PathLike | None = None,
    resume: bool = False,
    force: bool = False,
    verify: bool = True,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Listener | None = None,
) -> Enrolled:
    """Fit a voice to recordings of one person. Write its file, and a preview beside it.

    `recordings` are files, or folders of them. Another person's clips are left out.
    `start` and `end` choose a stretch of one recording, in seconds or as "1:30".
    A Kokoro voice also gets an adapter, unless `adapt` is off.
    `report` names a web page to judge the voice by, which embeds the recordings.
    On Ctrl-C or a non-finite loss, the best voice so far is written before the exception goes on,
    unless it would replace a finished one.
    """
    listed = recordings if isinstance(recordings, Sequence) else [recordings]
    paths = [Path(recordings)] if isinstance(recordings, str) else [Path(path) for path in listed]
    if not paths:
        raise InputError("No recording was given. Name at least one.")
    files = recordings_in(paths)
    if (stretch := Stretch.between(start, end)) != WHOLE and len(files) > 1:
        raise InputError("--start and --end choose a stretch of one recording. Name only that one.")
    settings = load_config(config)
    job = Job(
        files,
        None if output is None else Path(output),
        None if report is None else Path(report),
        transcript,
        lang,
        seed,
        keep_pace,
        verify,
        force,
        resume,
        adapt,
        stretch,
        sources=paths,
    )
    models = Models(settings, model, speaker_encoder, presets, steps, threads or settings.threads)
    # Before the model is known, and with it the suffix, so that a second run is refused at once.
    with claiming(job.output or Path(f"{name_of(paths[0])}.*")):
        return run(job, models, Events(progress or Events.on_progress))
