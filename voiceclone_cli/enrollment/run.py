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

from voiceclone_cli.config import overridden
from voiceclone_cli.enrollment.checkpoint import load_checkpoint, save_checkpoint
from voiceclone_cli.enrollment.estimate import with_estimate
from voiceclone_cli.enrollment.job import Job
from voiceclone_cli.enrollment.loop import fit
from voiceclone_cli.enrollment.main_speaker import main_speaker_only
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.reference import read_reference
from voiceclone_cli.enrollment.results.outputs import Outputs
from voiceclone_cli.enrollment.results.reporting import check_report, present
from voiceclone_cli.enrollment.results.result import Enrolled
from voiceclone_cli.enrollment.stage import Stage
from voiceclone_cli.enrollment.stages.plan import plan_stages
from voiceclone_cli.enrollment.state import State, kept, kept_step
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.enrollment.transcript import Transcript
from voiceclone_cli.errors import InputError, NonFiniteError
from voiceclone_cli.events import Events, Progress
from voiceclone_cli.files import check_output
from voiceclone_cli.notices import collected_warnings
from voiceclone_cli.parallel.threads import using_threads

logger = logging.getLogger(__name__)


def run(job: Job, models: Models, events: Events) -> Enrolled:
    """However the fit ends, its best voice is written."""
    with working(models.threads) as warnings:
        target, outputs = _prepare(job, models, events)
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
        resumed = _resumed(job, outputs.checkpoint, inputs)
        if job.verify:
            events.report(Progress("Checking the networks"))
            models.verify()
        target.reference.warn_of_strangers(models.encoder)

        stages = plan_stages(job, models, target, transcript, resumed)
        save = partial(save_checkpoint, outputs.checkpoint, inputs)
        shown = _without_scores(events if job.in_batch else with_estimate(events, stages), target)
        states, stop = fit(stages, resumed, target.seed, shown, save)

        metadata = {
            "model": models.info.model,
            "model_source": models.info.source,
            "speaker_encoder": models.info.speaker_encoder,
            "lang": states[0].calibration.lang or lang,
            "seed": target.seed,
            "run": digest,
            "voiceclone": version("voiceclone-cli"),
            "steps": kept_step(states),
            "finished": stop is None,
        }
        models.tts.write_voice(outputs.voice, replace(kept(states), metadata=metadata))
        if stop is not None:
            raise _explained(stop, stages, states, outputs)
        result = present(job, models, target, states, outputs, warnings, events)
        outputs.checkpoint.unlink(missing_ok=True)  # last: until here, a resumed run has work to do
        return result


@contextmanager
def working(threads: int) -> Iterator[list[str]]:
    """The block that an enrollment runs in. Yields a list that fills with its warnings."""
    # Non-finite values are looked for and reported; NumPy's own warnings would only bury that.
    with using_threads(threads), collected_warnings() as warnings, np.errstate(all="ignore"):
        yield warnings


def _prepare(job: Job, models: Models, events: Events) -> tuple[Target, Outputs]:
    """What can be refused without a model is refused before any is downloaded."""
    settings = overridden(models.config.enroll, seed=job.seed)
    if job.report is not None:
        check_report(job.report, job.recordings)
    events.report(Progress("Reading the recordings"))
    reference = read_reference(
        job.recordings, settings.reference_seconds, models.threads, job.in_batch, job.stretch
    )
    if job.output is not None:
        check_output(job.output, job.recordings)

    events.report(Progress("Finding the models"))
    outputs = Outputs.of(job.output, job.recordings[0], models.tts)
    outputs.check_writable([*job.recordings, *models.tts.files, *models.encoder.files])
    reference = main_speaker_only(reference, models.encoder, models.threads)
    return Target(reference, models.encoder, models.tts.recipe, settings.seed), outputs


def _without_scores(events: Events, target: Target) -> Events:
    """Listeners show the score as a speaker similarity, and a spectral one is not that."""
    if not target.is_spectral or not (listener := events.listener):
        return events
    return replace(
        events, listener=lambda stage, done, total, _: listener(stage, done, total, None)
    )


def _inputs(job: Job, models: Models, target: Target) -> dict[str, str]:
    texts = [clip.text for clip in target.reference.clips]
    return {
        "recordings": target.reference.digest,
        **models.digests,
        "presets": _digest([voice.digest for voice in models.presets.values()]),
        "settings": _digest((job.transcript, texts, job.lang, job.keep_pace, target.seed)),
    }


def _resumed(job: Job, checkpoint: Path, inputs: Mapping[str, str]) -> list[State]:
    if job.resume and checkpoint.exists():
        try:
            return load_checkpoint(checkpoint, inputs)
        except InputError:
            if not job.in_batch:
                raise
            logger.info("%s does not fit this run, so that voice starts again.", checkpoint)
    elif job.resume and not job.in_batch:
        logger.info("There is no %s to resume, so the run starts from the beginning.", checkpoint)
    return []


def _explained(
    stop: BaseException, stages: Sequence[Stage], states: Sequence[State], outputs: Outputs
) -> BaseException:
    done, total = sum(state.step for state in states), sum(s.schedule.steps for s in stages)
    where = f"Stopped at step {done} of {total}. {outputs.voice} holds the best voice so far"
    if not isinstance(stop, NonFiniteError):
        logger.info("%s; add --resume to the same command to continue.", where)
        return stop
    outputs.checkpoint.unlink(missing_ok=True)
    return NonFiniteError(f"{stop} {where}. Try a lower learning_rate in the config.")


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
