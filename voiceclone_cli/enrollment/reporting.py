"""Showing a finished voice: its preview, its scores and its report."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from msgspec.structs import asdict

from voiceclone_cli.audio.io.writing import write_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.enrollment.evaluation import evaluate
from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.result import Enrolled, Measures
from voiceclone_cli.enrollment.state import State
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.errors import InputError
from voiceclone_cli.events import Events, Progress
from voiceclone_cli.extras import require_extra
from voiceclone_cli.files import check_output, write_bytes
from voiceclone_cli.report.content import Curve, Report, Take


def check_report(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse, before the long work, a report that could not be made."""
    require_extra("plot", "matplotlib", "--report")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} would be a web page. End its name in .html.")
    check_output(path, inputs)


def present(
    job: Job,
    models: Models,
    target: Target,
    states: Sequence[State],
    outputs: Outputs,
    warnings: list[str],
    events: Events,
) -> Enrolled:
    events.report(Progress("Speaking the preview"))
    before, after = (
        evaluate(models.tts, voice, models.prompts.preview, target)
        for voice in (states[0].start, states[-1].best)
    )
    write_audio(outputs.preview, after.sound, models.config.audio.bits)
    reference, calibration = target.reference, states[0].calibration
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
        best_step=sum(state.best_step for state in states),
        reference=Measures(None, reference.pitch, rate),
        before=before.measures,
        after=after.measures,
        passed_over=models.info.passed_over,
        warnings=warnings,
    )
    if job.report:
        events.report(Progress("Drawing the report"))
        page = _page(result, job, target, states[0], before.sound, after.sound)
        write_bytes(job.report, page, spare=True)
    return result


def _page(
    result: Enrolled, job: Job, target: Target, state: State, before: Sound, after: Sound
) -> bytes:
    from voiceclone_cli.report.page import render_page  # imports matplotlib

    checks = {check.step: check.similarity for check in state.checks}
    report = Report(
        voice=result.voice.name,
        model=result.model,
        encoder=result.speaker_encoder,
        meaning=result.meaning,
        same_speaker=target.encoder.same_speaker,
        recording=Take(target.reference.sound, **vars(result.reference)),
        start=Take(before, **vars(result.before)),
        enrolled=Take(after, **vars(result.after)),
        curve=Curve(state.similarities, checks, result.best_step),
        settings={
            "recordings": ", ".join(path.name for path in job.recordings),
            "model": result.model,
            "speaker encoder": result.speaker_encoder,
            "starting presets": " + ".join(result.presets),
            "seed": target.seed,
            "keep pace": "yes" if job.keep_pace else "no",
            "transcript": "given" if job.transcript else "none",
            "voiceclone": version("voiceclone-cli"),
            **asdict(target.recipe),
        },
        warnings=result.warnings,
    )
    return render_page(report)
