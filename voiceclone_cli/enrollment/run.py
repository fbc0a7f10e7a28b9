"""Taking one enrollment from its start, or its checkpoint, to its files."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from voiceclone_cli.audio.io.writing import write_audio
from voiceclone_cli.enrollment.enrollment import Enrollment
from voiceclone_cli.enrollment.evaluation import Evaluation
from voiceclone_cli.enrollment.models import Toolkit
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.reporting import report_of
from voiceclone_cli.enrollment.result import Enrolled, Measures
from voiceclone_cli.enrollment.state import State, save_checkpoint
from voiceclone_cli.errors import VoicecloneError
from voiceclone_cli.files import write_bytes
from voiceclone_cli.notices import collected_warnings
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.tts.voice import Metadata

logger = logging.getLogger(__name__)

# (what is being done, how much of it is done, of how much, the latest similarity)
Progress = Callable[[str, int, int | None, float | None], None]


def no_progress(stage: str, done: int, total: int | None, similarity: float | None) -> None:
    pass


@contextmanager
def working(threads: int) -> Iterator[list[str]]:
    """The block that an enrollment runs in. Yields a list that fills with its warnings."""
    # Non-finite values are looked for and reported; NumPy's own warnings would only bury that.
    with using_threads(threads), collected_warnings() as warnings, np.errstate(all="ignore"):
        yield warnings


def complete(
    toolkit: Toolkit,
    enrollment: Enrollment,
    resumed: State | None,
    outputs: Outputs,
    warnings: list[str],
    tell: Progress,
) -> Enrolled:
    reference = enrollment.reference
    reference.warn_of_strangers(toolkit.loss)
    state = resumed or enrollment.begin(
        lambda done, total: tell("Scoring the presets", done, total, None)
    )
    state = _descend(enrollment, state, outputs, toolkit.metadata(enrollment), tell)

    tell("Speaking the preview", 0, None, None)
    before, after = enrollment.preview(state.start), enrollment.preview(state.best)
    write_audio(outputs.preview, after.sound, toolkit.options.settings.audio.bits)
    history = state.history
    result = Enrolled(
        voice=outputs.voice,
        preview=outputs.preview,
        report=outputs.report,
        model=toolkit.model.name,
        speaker_encoder=toolkit.loss.name,
        meaning=toolkit.loss.meaning,
        presets=list(history.presets),
        steps=history.step,
        best_step=history.best.step if history.best else 0,
        reference=Measures(None, reference.pitch, history.syllable_rate or reference.syllable_rate),
        before=_measures(before),
        after=_measures(after),
        passed_over=toolkit.passed_over,
        warnings=warnings,
    )
    if outputs.report:
        tell("Drawing the report", 0, None, None)
        page = report_of(result, enrollment, history, before.sound, after.sound)
        write_bytes(outputs.report, page)
    outputs.checkpoint.unlink(missing_ok=True)  # last: until here, a resumed run has work to do
    return result


def _descend(
    enrollment: Enrollment, state: State, outputs: Outputs, metadata: Metadata, tell: Progress
) -> State:
    """Run to the end. However that comes, the best voice is written."""
    fit, steps = enrollment.fit, enrollment.model.recipe.steps

    def write_best(state: State, finished: bool) -> None:
        best = state.history.best
        outcome = {"steps": best.step if best else 0, "finished": finished}
        enrollment.model.write_voice(
            outputs.voice, replace(state.best, metadata=metadata | outcome)
        )

    try:
        while True:
            save_checkpoint(outputs.checkpoint, state, enrollment.inputs)
            recent = state.history.similarities[-5:]
            tell("Fitting", state.history.step, steps, float(np.mean(recent)) if recent else None)
            if fit.is_finished(state):
                break
            state = fit.advance(state)
    except (KeyboardInterrupt, FloatingPointError) as stop:
        tell("Keeping the best voice", 0, None, None)
        with suppress(KeyboardInterrupt, FloatingPointError):  # a second Ctrl-C skips the scoring
            state = fit.scored(state)
        write_best(state, finished=False)
        where = (
            f"at step {state.history.step} of {steps}. {outputs.voice} holds the best voice so far"
        )
        if isinstance(stop, KeyboardInterrupt):
            logger.info("Stopped %s; add --resume to the same command to continue.", where)
            raise
        outputs.checkpoint.unlink(missing_ok=True)
        raise VoicecloneError(
            f"A non-finite value in {stop} stopped the run {where}. Try a lower learning_rate in"
            " the config."
        ) from stop
    write_best(state, finished=True)
    return state


def _measures(hearing: Evaluation) -> Measures:
    return Measures(hearing.similarity, hearing.traits.pitch, hearing.traits.syllable_rate)
