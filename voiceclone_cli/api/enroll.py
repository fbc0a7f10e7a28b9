"""Recordings to a voice file."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from voiceclone_cli.config import ConfigLike, load_config
from voiceclone_cli.enrollment.models import Options, Toolkit, remind_of_consent
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.reference import read_reference
from voiceclone_cli.enrollment.reporting import check_report
from voiceclone_cli.enrollment.result import Enrolled
from voiceclone_cli.enrollment.run import Progress, complete, no_progress, working
from voiceclone_cli.enrollment.state import load_checkpoint
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import PathLike, check_output

logger = logging.getLogger(__name__)


def enroll(
    recordings: PathLike | Sequence[PathLike],
    output: PathLike | None = None,
    *,
    model: PathLike | None = None,
    speaker_encoder: PathLike | None = None,
    presets: PathLike | None = None,
    steps: int | None = None,
    seed: int | None = None,
    transcript: str | None = None,
    lang: str | None = None,
    keep_pace: bool = False,
    report: PathLike | None = None,
    resume: bool = False,
    force: bool = False,
    verify: bool = True,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Enrolled:
    """Fit a voice to recordings of one person. Write its file, and a preview beside it.

    `report` names a web page to judge the voice by, which embeds the recordings.
    On Ctrl-C or a non-finite loss, the best voice so far is written before the exception goes on.
    """
    settings = load_config(config)
    threads, tell = threads or settings.threads, progress or no_progress
    options = Options(
        settings, model, speaker_encoder, presets, steps, seed, keep_pace, verify, threads
    )
    listed = recordings if isinstance(recordings, Sequence) else [recordings]
    paths = [Path(recordings)] if isinstance(recordings, str) else [Path(path) for path in listed]
    for folder in filter(os.path.isdir, paths):
        raise InputError(
            f"{folder} is a folder. Name the recordings in it, or use --each for a voice from each."
        )
    page = None if report is None else Path(report)

    with working(threads) as warnings:
        if page is not None:
            check_report(page, paths)
        tell("Reading the recordings", 0, None, None)
        reference = read_reference(paths, settings.enroll.reference_seconds, threads)
        if output is not None:
            check_output(Path(output), paths)

        tell("Finding the models", 0, None, None)
        toolkit = Toolkit.open(options)
        words = toolkit.model.prompts(transcript, lang or settings.say.lang) if transcript else []
        enrollment = toolkit.enrollment(reference, words)
        outputs = Outputs.of(output, page, paths[0], toolkit.model)
        outputs.check_writable([*paths, *toolkit.model.files, *toolkit.loss.files])
        if not force:
            outputs.refuse_to_replace(enrollment.digest, resume)
        remind_of_consent(toolkit.model.name, toolkit.licence)

        resumed = None
        if resume and outputs.checkpoint.exists():
            resumed = load_checkpoint(outputs.checkpoint, enrollment.inputs)
        elif resume:
            logger.info(
                "There is no %s to resume, so the run starts from the beginning.",
                outputs.checkpoint,
            )
        if verify:
            tell("Checking the networks", 0, None, None)
            enrollment.verify()
        return complete(toolkit, enrollment, resumed, outputs, warnings, tell)
