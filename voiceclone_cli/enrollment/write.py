"""From a finished fit to its files, and to what people are told of it."""

from collections import defaultdict
from dataclasses import replace
from importlib.metadata import version

from voiceclone_cli.audio.io.writing import write_audio
from voiceclone_cli.base.events import Notice
from voiceclone_cli.enrollment.fit import State
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.outputs import Outputs
from voiceclone_cli.enrollment.prepare import Problem
from voiceclone_cli.enrollment.preview import Preview
from voiceclone_cli.enrollment.reporting import write_report
from voiceclone_cli.enrollment.result import Enrolled, Measures
from voiceclone_cli.enrollment.scores import held_out_score, measure, speak
from voiceclone_cli.enrollment.word_check import check_words
from voiceclone_cli.speech.blends import blended
from voiceclone_cli.tts.family import families
from voiceclone_cli.tts.voice import Metadata, Voice
from voiceclone_cli.tts.voice_files import write_voice

_PLENTY_SECONDS = 45  # of speech


def fitted_voice(problem: Problem, state: State) -> Voice:
    """An adapter learns some of a room, whatever the loss allows for. So an echo shrinks it."""
    if not problem.echo:
        return state.best
    plain = families()[state.best.family].without_adapter(state.best)
    return blended([state.best, plain], [1 - problem.echo, problem.echo])


def metadata_of(problem: Problem, state: State, models: Models) -> Metadata:
    return {
        "model": models.info.model,
        "model_source": models.info.source,
        "speaker_encoder": models.info.speaker_encoder,
        "lang": problem.lang,
        "seed": problem.seed,
        "voiceclone": version("voiceclone-cli"),
        "steps": state.best_step,
    }


def write(
    problem: Problem,
    state: State,
    voice: Voice,
    models: Models,
    options: EnrollOptions,
    outputs: Outputs,
    warnings: list[Notice],
) -> Enrolled:
    """Check the words of `voice`, measure it, and write it with its preview and its report."""
    family, reference, encoder = families()[voice.family], problem.reference, models.encoder
    checked = check_words(voice, problem, models)
    previews = {"before": problem.before, "after": Preview.of(checked.preview, encoder)}
    if is_adapted := family.has_adapter(voice):
        plain = family.without_adapter(checked.voice)
        previews["style"] = Preview.of(speak(problem.prompts.preview, plain, models.tts), encoder)
    measures = {name: measure(each, reference, encoder) for name, each in previews.items()}
    likeness = None
    if problem.held_out and encoder.files:
        compared = previews["before"], previews["after"], reference.sound
        likeness = held_out_score(problem.held_out, *compared, encoder)

    words_from: dict[str, float] = defaultdict(float)
    for origin, seconds in problem.words:
        words_from[origin] += seconds

    result = Enrolled(
        voice=outputs.voice,
        preview=outputs.preview,
        report=options.report_path,
        model=models.info.model,
        speaker_encoder=models.info.speaker_encoder,
        meaning=models.info.meaning,
        presets=problem.presets,
        steps=state.step,
        best_step=state.best_step,
        reference=Measures(None, reference.pitch, reference.syllable_rate),
        before=measures["before"],
        after=measures["after"],
        passed_over=models.info.passed_over,
        warnings=[*map(str, warnings)],
        lang=problem.lang,
        adapter=outputs.voice if is_adapted else None,
        style_alone=measures.get("style"),
        improved=state.best_step > 0 and measures["after"].score > measures["before"].score,
        speech_seconds=problem.speech_seconds,
        left_out=problem.left_out,
        words_from=dict(words_from),
        word_check=checked.words,
        likeness=likeness,
        advice=_advice(problem, models),
    )
    if result.report:
        sounds = {name: each.sound for name, each in previews.items()}
        write_report(result, problem, state, sounds, models, options)
    # Last, so that a run which is stopped has replaced nothing.
    write_voice(outputs.voice, replace(checked.voice, metadata=voice.metadata))
    write_audio(outputs.preview, checked.preview, models.config.audio.bits)
    return result


def _advice(problem: Problem, models: Models) -> str | None:
    """What would help most. The order is that of the gains that were measured."""
    if not models.encoder.files:
        return "A speaker encoder would help most. This voice was fitted without one."
    if problem.echo or any(clip.faults for clip in problem.reference.clips):
        return "A cleaner recording would help most: no noise, no echo, and a close microphone."
    if (seconds := problem.speech_seconds) < _PLENTY_SECONDS:
        return f"More speech would help most: a minute gives a nearer voice than {seconds:.0f} s."
    return None
