"""Showing a finished voice: its preview, its scores and its report."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from msgspec.structs import asdict

from voiceclone_cli.audio.io.writing import write_audio
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.output import check_output, write_bytes
from voiceclone_cli.enrollment.evaluation import Evaluation, evaluate
from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.results.outputs import Outputs
from voiceclone_cli.enrollment.results.result import Enrolled, LeftOut, Measures
from voiceclone_cli.enrollment.state import State, kept, kept_step
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.report.content import Curve, Report, Take
from voiceclone_cli.speaker.naming import score_name

_WORD_START = r"(?<![^\s'\"`(])"
_ABSOLUTE_FOLDER = r"(?:[A-Za-z]:|~)?[/\\](?:[^\s/\\]*[/\\])*"


def check_report(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse, before the long work, a report that could not be made."""
    require_extra("plot", "matplotlib", "--report")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} would be a web page. End its name in .html.")
    check_output(path, inputs)


def audition(models: Models, target: Target, states: Sequence[State]) -> dict[str, Evaluation]:
    """The preview's sentences "before" and "after" the fit, and by an adapted voice's "style"."""
    voices = {"before": states[0].start, "after": kept(states)}
    if voices["after"] is not states[0].best:
        voices["style"] = states[0].best
    prompts = models.prompts_in(states[0].calibration.lang).preview
    return {name: evaluate(models.tts, voice, prompts, target) for name, voice in voices.items()}


def present(
    job: Job,
    models: Models,
    target: Target,
    states: Sequence[State],
    heard: dict[str, Evaluation],
    left_out: list[LeftOut],
    outputs: Outputs,
    warnings: list[str],
    events: Events,
) -> Enrolled:
    reference, calibration, is_adapted = target.reference, states[0].calibration, "style" in heard
    write_audio(outputs.preview, heard["after"].sound, models.config.audio.bits)
    rate = calibration.syllable_rate or reference.syllable_rate
    result = Enrolled(
        voice=outputs.voice,
        preview=outputs.preview,
        report=job.report,
        model=models.info.model,
        speaker_encoder=models.info.speaker_encoder,
        meaning=models.info.meaning,
        presets=list(calibration.presets),
        steps=sum(state.step for state in states),
        best_step=kept_step(states),
        reference=Measures(None, reference.pitch, rate),
        before=heard["before"].measures,
        after=heard["after"].measures,
        passed_over=models.info.passed_over,
        warnings=warnings,
        lang=calibration.lang or job.lang or models.config.say.lang,
        adapter=outputs.voice if is_adapted else None,
        style_alone=heard["style"].measures if is_adapted else None,
        improved=heard["after"].similarity > heard["before"].similarity and kept_step(states) > 0,
        speech_seconds=reference.speech_seconds,
        left_out=left_out,
    )
    if job.report:
        events.report(Progress("Drawing the report"))
        page = _page(result, job, models, target, states, heard)
        write_bytes(job.report, page, is_default_name=True)
    return result


def _page(
    result: Enrolled,
    job: Job,
    models: Models,
    target: Target,
    states: Sequence[State],
    heard: dict[str, Evaluation],
) -> bytes:
    from voiceclone_cli.report.page import render_page  # imports matplotlib

    takes = {name: Take(each.sound, **vars(each.measures)) for name, each in heard.items()}
    has_texts = any(clip.text for clip in target.reference.clips)
    fitted: list[float] = []
    checks: dict[int, float] = {}
    for state in states:
        checks |= {len(fitted) + check.step: check.similarity for check in state.checks}
        fitted += state.similarities
    given = (models.model, models.speaker_encoder, models.preset_folder, job.report)
    named = [*job.recordings, result.voice, *models.tts.files, *(Path(x) for x in given if x)]
    report = Report(
        voice=result.voice.name,
        model=result.model,
        encoder=result.speaker_encoder,
        score=score_name(result.speaker_encoder),
        meaning=result.meaning,
        same_speaker=target.encoder.same_speaker,
        recording=Take(target.reference.sound, **vars(result.reference)),
        start=takes["before"],
        style_alone=takes.get("style"),
        enrolled=takes["after"],
        curve=Curve(fitted, checks, result.best_step),
        settings={
            "recordings": ", ".join(clip.path.name for clip in target.reference.clips),
            "speech": f"{result.speech_seconds:.1f} s",
            "model": result.model,
            "speaker encoder": result.speaker_encoder,
            "starting presets": " + ".join(result.presets),
            "language": result.lang,
            "seed": target.seed,
            "keep pace": "yes" if job.keep_pace else "no",
            "transcript": "given" if job.transcript or has_texts else "not given",
            "voiceclone": version("voiceclone-cli"),
            **asdict(target.recipe),
            "steps": result.steps,
        },
        warnings=[_without_folders(warning, named) for warning in result.warnings],
    )
    return render_page(report)


def _without_folders(message: str, paths: Sequence[Path]) -> str:
    """`message` with only the names of files, since a report is passed on.

    The folders of `paths`, and the home folder, are known even if they hold spaces.
    """
    folders = {Path.home(), *(f for p in paths for f in (*p.parents, *p.absolute().parents))}
    longest_first = sorted((str(folder) for folder in folders if folder.name), key=len)[::-1]
    known = "|".join(map(re.escape, longest_first))
    return re.sub(f"{_WORD_START}(?:{known})?{_ABSOLUTE_FOLDER}", "", message)
