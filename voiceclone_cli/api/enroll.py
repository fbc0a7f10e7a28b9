"""Recordings to a voice file."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from voiceclone_cli.api.enrolled import Enrolled, Measures
from voiceclone_cli.api.notices import collected_warnings
from voiceclone_cli.audio.files import write_audio
from voiceclone_cli.config import Config, ConfigLike, load_config, overridden
from voiceclone_cli.enrollment.enrollment import Enrollment, checkpoint_path
from voiceclone_cli.enrollment.hearing import Hearing
from voiceclone_cli.enrollment.losses import choose_loss
from voiceclone_cli.enrollment.reference import read_reference
from voiceclone_cli.enrollment.state import State, load_checkpoint, save_checkpoint
from voiceclone_cli.errors import InputError, VoicecloneError
from voiceclone_cli.files import PathLike, check_output
from voiceclone_cli.ops.threads import using_threads
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.loading import open_model
from voiceclone_cli.tts.prompts import load_prompts
from voiceclone_cli.tts.voice import Metadata, stored_metadata
from voiceclone_cli.weights.catalog import Located, choose

logger = logging.getLogger(__name__)

# (what is being done, how much of it is done, of how much, the latest similarity)
Progress = Callable[[str, int, int | None, float | None], None]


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
    resume: bool = False,
    force: bool = False,
    verify: bool = True,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Enrolled:
    """Fit a voice to recordings of one person. Write its file, and a preview beside it.

    On Ctrl-C or a non-finite loss, the best voice so far is written before the exception goes on.
    """
    settings = load_config(config)
    seed, threads = overridden(settings.enroll, seed=seed).seed, threads or settings.threads
    listed = recordings if isinstance(recordings, Sequence) else [recordings]
    paths = [Path(recordings)] if isinstance(recordings, str) else [Path(path) for path in listed]
    tell: Progress = progress or (lambda stage, done, total, similarity: None)

    # Non-finite values are looked for and reported; NumPy's own warnings would only bury that.
    with using_threads(threads), collected_warnings() as warnings, np.errstate(all="ignore"):
        tell("Reading the recordings", 0, None, None)
        reference = read_reference(paths, settings.enroll.reference_seconds, threads)
        if output is not None:
            check_output(Path(output), paths)

        tell("Finding the models", 0, None, None)
        located, passed_over = choose(model, settings.enroll.models, settings.models)
        speaker = open_model(located, settings, threads)
        speaker.recipe = overridden(speaker.recipe, steps=steps)
        loss, passed_over_losses = choose_loss(speaker_encoder, settings, threads)
        enrollment = Enrollment(
            reference,
            speaker,
            loss,
            speaker.presets(None if presets is None else Path(presets)),
            load_prompts(),
            speaker.prompts(transcript, lang or settings.say.lang) if transcript else [],
            keep_pace,
            seed,
        )
        files = _Files.of(output, paths, speaker)
        files.check([*paths, *speaker.files, *loss.files], enrollment.digest, resume, force)
        logger.info(
            "Copy only a voice whose owner has agreed to it. %s is licensed under %s.",
            speaker.name,
            _licence(located, speaker, settings),
        )
        reference.warn_of_strangers(loss)

        metadata = {
            "model": speaker.name,
            "model_source": _source(located, settings),
            "speaker_encoder": loss.name,
            "seed": seed,
            "run": enrollment.digest,
            "voiceclone": version("voiceclone-cli"),
        }
        state = _starting_state(enrollment, files.checkpoint, resume, verify, tell)
        state = _descend(enrollment, state, files, metadata, tell)

        tell("Speaking the preview", 0, None, None)
        before, after = enrollment.preview(state.start), enrollment.preview(state.best)
        write_audio(files.preview, after.sound, settings.audio.bits)
        files.checkpoint.unlink(missing_ok=True)

    history = state.history
    return Enrolled(
        voice=files.voice,
        preview=files.preview,
        model=speaker.name,
        speaker_encoder=loss.name,
        meaning=loss.meaning,
        presets=list(history.presets),
        steps=history.step,
        best_step=history.best.step if history.best else 0,
        reference=Measures(None, reference.pitch, history.syllable_rate or reference.syllable_rate),
        before=_measures(before),
        after=_measures(after),
        passed_over=passed_over + passed_over_losses,
        warnings=warnings,
    )


@dataclass(frozen=True)
class _Files:
    voice: Path
    preview: Path
    checkpoint: Path

    @classmethod
    def of(cls, output: PathLike | None, recordings: list[Path], model: VoiceModel) -> "_Files":
        voice = Path(recordings[0].stem + model.voice_suffix if output is None else output)
        if voice.suffix.lower() != model.voice_suffix:
            raise InputError(
                f"{voice} would be a {model.name} voice, and its runtimes expect a name that ends"
                f" in {model.voice_suffix}. Change the name, or choose another --model."
            )
        return cls(voice, voice.with_suffix(".preview.wav"), checkpoint_path(voice))

    def check(self, inputs: list[Path], run: str, resume: bool, force: bool) -> None:
        for path in (self.voice, self.preview, self.checkpoint):
            check_output(path, inputs)
        if force:
            return
        if self.checkpoint.exists() and not resume:
            raise InputError(
                f"{self.checkpoint} holds an unfinished run. Add --resume to continue it, or"
                " --force to start again."
            )
        # A run that was killed just as it ended may be repeated: it gives the same voice.
        is_ours = resume and (
            self.checkpoint.exists() or stored_metadata(self.voice).get("run") == run
        )
        if self.voice.exists() and not is_ours:
            raise InputError(f"{self.voice} exists. Add --force to replace it, or use -o.")


def _starting_state(
    enrollment: Enrollment, checkpoint: Path, resume: bool, verify: bool, tell: Progress
) -> State:
    state = (
        load_checkpoint(checkpoint, enrollment.inputs) if resume and checkpoint.exists() else None
    )
    if verify:
        tell("Checking the networks", 0, None, None)
        enrollment.verify()
    if state is not None:
        return state
    if resume:
        logger.info("There is no %s to resume, so the run starts from the beginning.", checkpoint)
    return enrollment.begin(lambda done, total: tell("Scoring the presets", done, total, None))


def _descend(
    enrollment: Enrollment, state: State, files: _Files, metadata: Metadata, tell: Progress
) -> State:
    """Run to the end. However that comes, the best voice is written."""
    fit, steps = enrollment.fit, enrollment.model.recipe.steps

    def write_best(state: State, finished: bool) -> None:
        best = state.history.best
        outcome = {"steps": best.step if best else 0, "finished": finished}
        enrollment.model.write_voice(files.voice, state.best, metadata | outcome)

    try:
        while True:
            save_checkpoint(files.checkpoint, state, enrollment.inputs)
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
            f"at step {state.history.step} of {steps}. {files.voice} holds the best voice so far"
        )
        if isinstance(stop, KeyboardInterrupt):
            logger.info("Stopped %s; add --resume to the same command to continue.", where)
            raise
        files.checkpoint.unlink(missing_ok=True)
        raise VoicecloneError(
            f"A non-finite value in {stop} stopped the run {where}. Try a lower learning_rate in"
            " the config."
        ) from stop
    write_best(state, finished=True)
    return state


def _licence(located: Located, model: VoiceModel, settings: Config) -> str | None:
    return located.source.licence or settings.models[model.name].licence


def _source(located: Located, settings: Config) -> str:
    """What lets `say` find the same model again."""
    if located.path is None or located.source is settings.models.get(located.name):
        return located.name
    return str(located.path.absolute())


def _measures(hearing: Hearing) -> Measures:
    return Measures(hearing.similarity, hearing.traits.pitch, hearing.traits.syllable_rate)
