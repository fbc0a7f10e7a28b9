"""One enrollment, from the recordings to the files. The command, the API and workers call it."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import numpy as np

from voiceclone_cli.base.errors import InputError, NonFiniteError, VoicecloneError
from voiceclone_cli.base.events import Events, Progress, collecting_warnings
from voiceclone_cli.base.output import check_output, no_wider_than
from voiceclone_cli.config.settings import overridden
from voiceclone_cli.enrollment.checkpoint import load_checkpoint, save_checkpoint
from voiceclone_cli.enrollment.estimate import with_estimate
from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.loop import STOPS, fit
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.one_speaker import one_speaker
from voiceclone_cli.enrollment.recordings import read_clips, within_limit
from voiceclone_cli.enrollment.reference import pooled
from voiceclone_cli.enrollment.results.outputs import Outputs
from voiceclone_cli.enrollment.results.reporting import audition, check_report, present
from voiceclone_cli.enrollment.results.result import Enrolled, LeftOut
from voiceclone_cli.enrollment.sources import sources_digest
from voiceclone_cli.enrollment.stage import Stage
from voiceclone_cli.enrollment.stages.plan import plan_stages
from voiceclone_cli.enrollment.state import State, kept, kept_step
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.enrollment.transcript import Transcript
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.tts.voice_files import write_voice

logger = logging.getLogger(__name__)


def run(job: Job, models: Models, events: Events) -> Enrolled:
    """However the fit ends, its work is kept. Only a finished voice replaces a finished one."""
    with working(models.threads) as warnings, no_wider_than(job.recordings):
        target, left_out, outputs = _prepare(job, models, events)
        lang = job.lang or models.config.say.lang
        models.tts.accents(lang)  # refuses a language that the model lacks
        given = job.transcript if len(target.reference.clips) == len(job.recordings) else None
        if job.transcript and not given:
            logger.warning("The transcript covers recordings that were left out, so it is unused.")
        transcript = Transcript(models, target.reference, given, lang, events)

        # A checkpoint outlives a change of recipe. A finished voice is of this run only without.
        inputs = _inputs(job, models, target)
        recipes = models.tts.recipe, models.config.adapter, models.prompts
        digest = _digest((inputs, recipes, models.steps, job.adapt))
        if not job.force:
            outputs.refuse_to_replace(digest, job.resume)
        if not job.in_batch:
            models.info.remind_of_consent()
        resumed = _resumed(job, outputs.checkpoint, inputs, target)
        if job.verify:
            events.report(Progress("Checking the networks"))
            models.verify()

        stages = plan_stages(job, models, target, transcript, resumed)
        save = partial(_save, outputs.checkpoint, inputs)
        shown = _without_scores(events if job.in_batch else with_estimate(events, stages), target)
        states, stop = fit(stages, resumed, target.seed, shown, save)
        if stop is None:
            try:
                events.report(Progress("Speaking the preview"))
                heard = audition(models, target, states)
            except STOPS as error:
                stop = error

        metadata = {
            "model": models.info.model,
            "model_source": models.info.source,
            "speaker_encoder": models.info.speaker_encoder,
            "lang": states[0].calibration.lang or lang,
            "seed": target.seed,
            "run": digest,
            "recordings": inputs["recordings"],
            "voiceclone": version("voiceclone-cli"),
            "steps": kept_step(states),
            "finished": stop is None,
        }
        if is_written := stop is None or outputs.takes_unfinished():
            write_voice(outputs.voice, replace(kept(states), metadata=metadata))
        if isinstance(stop, NonFiniteError):  # from the latest voice, it would only happen again
            last = states[-1]
            save([*states[:-1], replace(last, voice=last.best, moments={}, running={})])
        if stop is not None:
            raise _explained(stop, stages, states, outputs, is_written, job)
        result = present(job, models, target, states, heard, left_out, outputs, warnings, events)
        outputs.remove_checkpoint()  # last: until here, a resumed run has work to do
        return result


@contextmanager
def working(threads: int) -> Iterator[list[str]]:
    """The block that an enrollment runs in. Yields a list that fills with its warnings."""
    # Non-finite values are looked for and reported; NumPy's own warnings would only bury that.
    with using_threads(threads), collecting_warnings() as warnings, np.errstate(all="ignore"):
        yield warnings


def _prepare(job: Job, models: Models, events: Events) -> tuple[Target, list[LeftOut], Outputs]:
    """What can be refused without a model is refused before any is downloaded."""
    settings = overridden(models.config.enroll, seed=job.seed)
    if job.report is not None:
        check_report(job.report, job.recordings)
    events.report(Progress("Reading the recordings"))
    limit = settings.reference_seconds
    selection = read_clips(job.recordings, limit, job.stretch, named=job.sources)
    if job.output is not None:
        check_output(job.output, job.recordings)

    events.report(Progress("Finding the models"))
    outputs = Outputs.of(job.output, (job.sources or job.recordings)[0], models.tts)
    outputs.check_writable([*job.recordings, *models.tts.files, *models.encoder.files])
    clips, left_out = within_limit(one_speaker(selection, models.encoder, limit), limit)
    target = Target(pooled(clips, models.threads), models.encoder, models.tts.recipe, settings.seed)
    return target, left_out, outputs


def _without_scores(events: Events, target: Target) -> Events:
    """Listeners show the score as a speaker similarity, and a spectral one is not that."""
    if not target.is_spectral:
        return events
    return replace(events, on_progress=lambda p: events.on_progress(p._replace(similarity=None)))


def _inputs(job: Job, models: Models, target: Target) -> dict[str, str]:
    texts = [clip.text for clip in target.reference.clips]
    return {
        "recordings": sources_digest(job.recordings, job.stretch),
        **models.digests,
        "presets": _digest([voice.digest for voice in models.presets.values()]),
        "settings": _digest((job.transcript, texts, job.lang, job.keep_pace, target.seed)),
    }


def _resumed(job: Job, checkpoint: Path, inputs: Mapping[str, str], target: Target) -> list[State]:
    if job.resume and checkpoint.exists():
        try:
            may_differ = len(job.recordings) > 1 and not job.in_batch
            return load_checkpoint(checkpoint, inputs, target.reference.digest, may_differ)
        except InputError:
            if not job.in_batch:
                raise
            logger.info("%s does not fit this run, so that voice starts again.", checkpoint)
    elif job.resume and not job.in_batch:
        logger.info("There is no %s to resume, so the run starts from the beginning.", checkpoint)
    return []


def _save(checkpoint: Path, inputs: Mapping[str, str], states: Sequence[State]) -> None:
    """A checkpoint that cannot be saved, as while a virus scanner holds it, does not end a fit."""
    try:
        save_checkpoint(checkpoint, inputs, states)
    except VoicecloneError as error:
        cause = getattr(error.__cause__, "strerror", None) or error
        logger.warning(
            "%s could not be saved at some step (%s). The fit goes on; if it is stopped, --resume"
            " begins at the last step that was saved.",
            checkpoint,
            cause,
        )


def _explained(
    stop: BaseException,
    stages: Sequence[Stage],
    states: Sequence[State],
    outputs: Outputs,
    is_written: bool,
    job: Job,
) -> BaseException:
    done, total = sum(state.step for state in states), sum(s.schedule.steps for s in stages)
    where = f"Stopped at step {done} of {total}. {outputs.voice} " + (
        "holds the best voice so far"
        if is_written
        else f"is unchanged, and {outputs.checkpoint} holds the work so far"
    )
    resume = "" if job.in_batch else "; add --resume to the same command to continue"
    if isinstance(stop, NonFiniteError):
        return NonFiniteError(f"{stop} Try a lower learning_rate in the config. {where}{resume}.")
    logger.info("%s%s.", where, resume)
    return stop


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
