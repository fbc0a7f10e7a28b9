"""What the report says of an enrollment."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from msgspec.structs import asdict

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.enrollment.enrollment import Enrollment
from voiceclone_cli.enrollment.result import Enrolled
from voiceclone_cli.enrollment.state import History
from voiceclone_cli.errors import InputError
from voiceclone_cli.extras import require_extra
from voiceclone_cli.files import check_output
from voiceclone_cli.report.content import Curve, Report, Take


def check_report(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse, before the long work, a report that could not be made."""
    require_extra("plot", "matplotlib", "--report")
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} would be a web page. End its name in .html.")
    check_output(path, inputs)


def report_of(
    result: Enrolled, enrollment: Enrollment, history: History, before: Sound, after: Sound
) -> bytes:
    from voiceclone_cli.report.page import render_page  # imports matplotlib

    report = Report(
        voice=result.voice.name,
        model=result.model,
        encoder=result.speaker_encoder,
        meaning=result.meaning,
        same_speaker=enrollment.loss.same_speaker,
        recording=Take(enrollment.reference.sound, **vars(result.reference)),
        start=Take(before, **vars(result.before)),
        enrolled=Take(after, **vars(result.after)),
        curve=Curve(
            history.similarities,
            {check.step: check.similarity for check in history.checks},
            result.best_step,
        ),
        settings={
            "recordings": ", ".join(clip.path.name for clip in enrollment.reference.clips),
            "model": result.model,
            "speaker encoder": result.speaker_encoder,
            "starting presets": " + ".join(result.presets),
            "seed": enrollment.seed,
            "keep pace": "yes" if enrollment.keep_pace else "no",
            "transcript": "given" if enrollment.transcript else "none",
            "voiceclone": version("voiceclone-cli"),
            **asdict(enrollment.model.recipe),
        },
        warnings=result.warnings,
    )
    return render_page(report)
