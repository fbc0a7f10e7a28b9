"""Filling in the report of a finished voice."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Progress
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.output import check_output, write_bytes
from voiceclone_cli.enrollment.fit import State
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.prepare import Problem
from voiceclone_cli.enrollment.result import Enrolled, Measures
from voiceclone_cli.report.content import Curve, Report, Take
from voiceclone_cli.speaker.naming import score_name

_WORD_START = r"(?<![^\s'\"`(])"
_ABSOLUTE_FOLDER = r"(?:[A-Za-z]:|~)?[/\\](?:[^\s/\\]*[/\\])*"


def check_report(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse, before the long work, a report that could not be made."""
    require_extra("plot", "matplotlib", "A report")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} would be a web page. End its name in .html.")
    check_output(path, inputs)


def write_report(
    result: Enrolled,
    problem: Problem,
    state: State,
    sounds: Mapping[str, Sound],
    models: Models,
    options: EnrollOptions,
) -> None:
    """`sounds` are the preview "before" and "after" the fit, and by an adapted voice's "style"."""
    from voiceclone_cli.report.page import render_page  # imports matplotlib

    def take(sound: Sound, measures: Measures) -> Take:
        return Take(sound, measures.score or None, measures.pitch, measures.syllable_rate)

    options.events.report(Progress("Drawing the report"))
    clips = problem.reference.clips
    given = (options.model, options.speaker_encoder, options.presets, options.report, result.voice)
    named = [
        *options.sources,
        *(c.path for c in clips),
        *models.tts.files,
        *map(Path, filter(None, given)),
    ]
    checks = {check.step: check.similarity for check in state.checks}
    report = Report(
        voice=result.voice.name,
        model=result.model,
        encoder=result.speaker_encoder,
        score=score_name(result.speaker_encoder),
        meaning=result.meaning,
        same_speaker=models.encoder.same_speaker,
        recording=take(problem.reference.sound, result.reference),
        start=take(sounds["before"], result.before),
        style_alone=take(sounds["style"], result.style_alone) if result.style_alone else None,
        enrolled=take(sounds["after"], result.after),
        curve=Curve(
            state.similarities, checks or {state.step: result.after.score}, result.best_step
        ),
        settings={
            "recordings": ", ".join(clip.path.name for clip in clips),
            "speech": f"{result.speech_seconds:.1f} s",
            "model": result.model,
            "speaker encoder": result.speaker_encoder,
            "starting presets": " + ".join(result.presets),
            "language": result.lang,
            "seed": problem.seed,
            "keep pace": "yes" if options.keep_pace else "no",
            "words from": " and ".join(result.words_from) or "nowhere",
            "likeness": result.likeness or "not measured on speech outside the fit",
            "steps": result.steps,
            "learning rate": problem.recipe.learning_rate,
            "voiceclone": version("voiceclone-cli"),
        },
        warnings=[_without_folders(warning, named) for warning in result.warnings],
    )
    write_bytes(Path(str(result.report)), render_page(report), is_default_name=True)


def _without_folders(message: str, paths: Sequence[Path]) -> str:
    """`message` with only the names of files, since a report is passed on.

    The folders of `paths`, and the home folder, are known even if they hold spaces.
    """
    folders = {Path.home(), *(f for p in paths for f in (*p.parents, *p.absolute().parents))}
    longest_first = sorted((str(folder) for folder in folders if folder.name), key=len)[::-1]
    known = "|".join(map(re.escape, longest_first))
    return re.sub(f"{_WORD_START}(?:{known})?{_ABSOLUTE_FOLDER}", "", message)
