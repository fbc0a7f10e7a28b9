"""One enrollment: prepare, fit, write. The command, the API, batches and their workers call it."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from voiceclone_cli.base.errors import CancelledError, InputError, NonFiniteError
from voiceclone_cli.base.events import Notice, Progress, collecting_warnings, notify
from voiceclone_cli.base.output import check_output, no_wider_than
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.times import rounded_time
from voiceclone_cli.enrollment.checkpoint import Checkpoint
from voiceclone_cli.enrollment.fit import State, fit
from voiceclone_cli.enrollment.models import Models, load_models
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.prepare import Problem, prepare
from voiceclone_cli.enrollment.recordings import Selection, read_clips
from voiceclone_cli.enrollment.reporting import check_report
from voiceclone_cli.enrollment.result import Enrolled
from voiceclone_cli.enrollment.sources import recordings_in, sources_digest
from voiceclone_cli.enrollment.verification import open_network
from voiceclone_cli.enrollment.write import fitted_voice, metadata_of, write
from voiceclone_cli.parallel.memory import release_memory
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.trainable import Differentiable
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.tts.voice_files import write_voice

_STOPS = (CancelledError, KeyboardInterrupt, NonFiniteError, MemoryError)
_AFTER_THE_STEPS = 1.3  # the checks and the preview, as a factor on the steps' time


def run(options: EnrollOptions, batch: tuple[Models, Differentiable] | None = None) -> Enrolled:
    """However the fit ends, its work is kept. Only a finished voice replaces a finished one.

    A `batch` has its models open already, and starts again where a checkpoint does not fit.
    """
    recordings = recordings_in(options.sources)
    with working(options.settings.threads) as warnings, no_wider_than(recordings):
        selection = _read(recordings, options, in_batch=bool(batch))
        models = batch[0] if batch else load_models(options)
        outputs = Outputs.of(options.output, options.sources[0], models.info)
        outputs.check_writable([*recordings, *models.tts.files, *models.encoder.files])
        checkpoint = Checkpoint(outputs.checkpoint, _inputs(recordings, selection, options, models))
        digest = _digest(checkpoint.inputs, models.tts.recipe, options.steps, options.adapt)
        if not options.force:
            outputs.refuse_to_replace(digest, options.resume)
        if not batch:
            models.info.remind_of_consent()
        state = checkpoint.load(selection, restart=bool(batch)) if options.resume else None

        network = cache(lambda: batch[1] if batch else open_network(models, options.verify))
        problem = prepare(selection, options, models, network)
        state = state or State(problem.start, problem.start)
        family = families()[models.tts.family]
        if not options.adapt and family.has_adapter(state.voice):  # from the stopped run
            voice, best = map(family.without_adapter, (state.voice, state.best))
            state = replace(state, voice=voice, best=best, optimiser={})

        def voice_of(state: State, finished: bool) -> Voice:
            ours = {
                "run": digest,
                "recordings": checkpoint.inputs["recordings"],
                "finished": finished,
            }
            metadata = metadata_of(problem, state, models) | ours
            return replace(fitted_voice(problem, state), metadata=metadata)

        try:
            checkpoint.save(state)
            steps = fit(problem, network(), state)
            options.events.report(_progress(problem, state, models))
            for state in steps if batch else _with_estimate(steps, len(problem.examples)):
                checkpoint.save_if_due(state)
                options.events.report(_progress(problem, state, models))
            state = replace(state, optimiser={})
            network.cache_clear()  # Whisper needs their memory
            release_memory()
            result = write(
                problem, state, voice_of(state, True), models, options, outputs, warnings
            )
        except _STOPS as stop:
            if is_written := outputs.takes_unfinished():
                write_voice(outputs.voice, voice_of(state, False))
            where = f"Stopped at step {state.step} of {len(problem.examples)}. {outputs.voice} " + (
                "holds the best voice so far."
                if is_written
                else f"is unchanged, and {outputs.checkpoint} holds the work so far."
            )
            remedies = [] if batch else [give("resume", True, to="continue with the same command")]
            if isinstance(stop, NonFiniteError):  # from the latest voice, it would happen again
                checkpoint.save(replace(state, voice=state.best, optimiser={}, running={}))
                advice = "Try a lower learning_rate in the config."
                raise NonFiniteError(f"{stop} {advice} {where}", *remedies) from None
            checkpoint.save(state)
            notify("info", where, *remedies)
            raise
        outputs.remove_checkpoint()  # last: until here, a resumed run has work to do
        return result


@contextmanager
def working(threads: int) -> Iterator[list[Notice]]:
    """The block that an enrollment runs in. Yields a list that fills with its warnings."""
    # Non-finite values are looked for and reported; NumPy's own warnings would only bury that.
    with using_threads(threads), collecting_warnings() as warnings, np.errstate(all="ignore"):
        yield warnings


def _read(recordings: list[Path], options: EnrollOptions, in_batch: bool) -> Selection:
    """What can be refused without a model is refused here, before any is downloaded."""
    if options.steps is not None and options.steps < 0:
        raise InputError(f"The number of steps is {options.steps}. Give 0 or more.")
    if (options.start or options.end) and len(recordings) > 1:
        raise InputError(
            "A start and an end choose a stretch of one recording. Name only that one."
        )
    if options.report_path:
        check_report(options.report_path, recordings)
    options.events.report(Progress("Reading the recordings"))
    limit, named = options.settings.enroll.reference_seconds, () if in_batch else options.sources
    selection = read_clips(recordings, limit, options.stretch, named)
    if options.output is not None:
        check_output(Path(options.output), recordings)
    return selection


def _inputs(
    recordings: list[Path], selection: Selection, options: EnrollOptions, models: Models
) -> dict[str, str]:
    """A digest of each thing that must be the same for a run to resume."""
    texts = [options.transcript, *(clip.text for clip in selection.clips)]
    return {
        "recordings": sources_digest(recordings, options.stretch),
        **models.digests,
        "presets": _digest([voice.digest for voice in models.presets.values()]),
        "settings": _digest(texts, options.lang, options.keep_pace, options.checked_seed),
    }


def _digest(*values: object) -> str:
    return hashlib.sha256(" ".join(map(str, values)).encode(errors="replace")).hexdigest()


def _progress(problem: Problem, state: State, models: Models) -> Progress:
    recent = state.similarities[-5:] if models.encoder.files else ()  # a spectral match is none
    similarity = float(np.mean(recent)) if any(recent) else None
    return Progress("Fitting", state.step, len(problem.examples), similarity)


def _with_estimate(states: Iterator[State], steps: int) -> Iterator[State]:
    """Tell once how long the fit will take. It times the second step, as the first is slow."""
    times = []
    for state in states:
        times.append(time.perf_counter())
        if len(times) == 2 and state.step < steps:
            seconds = _AFTER_THE_STEPS * (steps - state.step) * (times[1] - times[0])
            estimate = f"about {rounded_time(seconds)}"
            limit = ", or less if it stops improving" if state.checks else ""
            notify("info", f"Fitting will take {estimate}{limit}. Ctrl-C keeps the best so far.")
        yield state
