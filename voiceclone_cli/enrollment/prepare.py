"""From recordings to a problem: a voice to start from, and what each step of the fit does.

A step speaks either a crop or a prompt. A crop is 2 s of the recording, which the decoder is to
copy; only a model with a decoder, such as Kokoro, has them. A prompt is a stock sentence, which is
to sound like the speaker to a speaker encoder. The steps move the voice's style, and in Kokoro also
an adapter: offsets to the decoder's layers.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.events import Progress, notify
from voiceclone_cli.enrollment.alignment import Aligned, Aligner, crops_of
from voiceclone_cli.enrollment.delivery import aligned_factors, reading_times
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.objective import Example, Objective, examples_of
from voiceclone_cli.enrollment.one_speaker import one_speaker
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.preview import Preview
from voiceclone_cli.enrollment.prosody import Factors, shift_prosody
from voiceclone_cli.enrollment.recordings import Selection, within_limit
from voiceclone_cli.enrollment.reference import Reference, hold_out, pooled
from voiceclone_cli.enrollment.result import LeftOut
from voiceclone_cli.enrollment.scores import Check, speak, validate
from voiceclone_cli.enrollment.start import nearest_presets
from voiceclone_cli.enrollment.words import Words, detect_language, match_words
from voiceclone_cli.tts.prompts import Prompts, prompts_in
from voiceclone_cli.tts.recipe import Recipe
from voiceclone_cli.tts.trainable import Differentiable
from voiceclone_cli.tts.voice import Voice

_SLOWEST = 1.6  # beyond this factor, the measurement is more likely wrong than the speaker slow
_CROPS_ALONE_RATE = 1.5
_MOST_GROWTH = 2.4  # of the steps, which a minute of speech reaches


class Stage(NamedTuple):
    """Steps that move the same parameters."""

    steps: range
    learning_rate: float  # at its peak


@dataclass(frozen=True, eq=False)
class Problem:
    # What the fit needs.
    start: Voice  # the presets' blend, with the speaker's pitch and pace
    examples: list[Example]  # for each step, a crop or a prompt, with the terms of its loss
    style_stage: Stage  # fits the style alone, since some runtimes take nothing else
    adapter_stage: Stage  # the rest of the steps, if any, which fit an adapter with it
    validate: Callable[[Voice, int], Check]  # scores a step's voice, on unfitted sentences
    recipe: Recipe
    sample_rate: int
    seed: int
    # What is needed to judge the voice and to tell of it.
    reference: Reference
    echo: float  # its share of the recording's power
    held_out: Sound | None  # speech that the fit never hears
    speech_seconds: float  # of both
    left_out: list[LeftOut]
    lang: str  # with its accent, if the model tells them apart
    words: list[Words]
    prompts: Prompts
    presets: list[str]
    before: Preview  # by the presets' blend


def prepare(
    selection: Selection,
    options: EnrollOptions,
    models: Models,
    network: Callable[[], Differentiable],
) -> Problem:
    """The same inputs always give the same problem, so a resumed run prepares it again.

    `network` opens the model in NumPy. It is called late, since it needs Whisper's memory.
    """
    tts, recipe, limit = models.tts, models.tts.recipe, models.config.enroll.reference_seconds
    selection = within_limit(one_speaker(selection, models.encoder, limit), limit)
    reference = pooled(selection.clips)
    lang = options.lang or detect_language(reference.sound, models)
    accents = tts.accents(lang)  # refuses a language that the model lacks

    # The starting voice: a blend of presets, given the speaker's pitch, pace and rhythm.
    prompts_for = cache(partial(prompts_in, model=tts))  # the words may show another accent
    presets = nearest_presets(reference, lang, prompts_for(accents[0]).fitting[0], models)
    blend = tts.blend([models.presets[name] for name in presets])
    aligned, factors, words = _hear_words(selection, reference, options, accents, blend, models)
    if models.whisper:
        models.whisper.unload()
    net, lang = network(), aligned[0].chunks[0].lang if aligned else accents[0]
    options.events.report(Progress("Setting the pitch and the pace"))
    prompts = prompts_for(lang)
    _tell_if_stand_ins(prompts, lang)
    before = Preview.of(speak(prompts.preview, blend, tts), models.encoder)
    factors = aligned_factors(aligned, net, blend) if aligned else factors
    factors = _with_pitch_and_pace(factors, reference, before, recipe, options.keep_pace)
    start = shift_prosody(tts, net, prompts.tuning, blend, factors)

    # The steps. Some speech is kept from them, so that the result can be scored honestly.
    fitted, held_out = hold_out(reference) if models.encoder.files else (reference, None)
    objective = Objective.of(fitted, before, models, options.checked_seed)
    crops = crops_of(aligned, held_out)
    # Fitted to a mean spectrum alone, an adapter makes the likeness worse.
    fits_adapter = bool(recipe.style_share and options.adapt and (crops or models.encoder.files))
    if fits_adapter and not models.encoder.files:
        # Only crops then say who is speaking. They are steady, and so bear a higher rate.
        rate = _CROPS_ALONE_RATE * recipe.learning_rate
        recipe = replace(recipe, crop_share=1, style_share=0, learning_rate=rate)
    growth = min(math.sqrt(max(fitted.speech_seconds / 10, 1)), _MOST_GROWTH) if crops else 1
    steps = round(growth * recipe.steps) if options.steps is None else options.steps
    style_steps = round(recipe.style_share * steps) if fits_adapter else steps
    needed = math.ceil(steps * (1 - recipe.crop_share)) if crops else steps
    sources = [net.source(prompt, start) for prompt in prompts.fitting[: max(needed, 1)]]
    return Problem(
        start=start,
        examples=examples_of(objective, sources, crops, steps, recipe.crop_share, tts.decoder()),
        style_stage=Stage(range(style_steps), _style_rate(recipe, style_steps)),
        adapter_stage=Stage(range(style_steps, steps), recipe.learning_rate),
        validate=partial(validate, objective=objective, prompts=prompts.validation, tts=tts),
        recipe=recipe,
        sample_rate=tts.sample_rate,
        seed=options.checked_seed,
        reference=fitted,
        echo=objective.echo,
        held_out=held_out,
        speech_seconds=reference.speech_seconds,
        left_out=selection.left_out,
        lang=lang,
        words=words,
        prompts=prompts,
        presets=presets,
        before=before,
    )


def _style_rate(recipe: Recipe, steps: int) -> float:
    """More steps than the recipe's are not to carry the style further from the presets."""
    usual = recipe.style_share * recipe.steps
    return recipe.learning_rate * (math.sqrt(usual / steps) if 0 < usual < steps else 1)


def _tell_if_stand_ins(prompts: Prompts, lang: str) -> None:
    if not lang.lower().startswith(prompts.probe.lang[:2]):
        notify("stand-in", f"The voice speaks '{lang}', but is fitted and previewed in English.")


def _hear_words(
    selection: Selection,
    reference: Reference,
    options: EnrollOptions,
    accents: Sequence[str],
    voice: Voice,
    models: Models,
) -> tuple[list[Aligned], Factors | None, list[Words]]:
    """Have `voice` read the recording's words, and compare the two.

    A model with a decoder is aligned with the recording. Any other can only be timed against it.
    """
    tts, lang = models.tts, accents[0]
    if not tts.can_read(lang):
        notify(
            "stand-in",
            f"{tts.name} cannot read the recording's words without its extra, so the likeness will"
            f' be weaker. Install it with: pip install ".[{tts.family}]"',
        )
        return [], None, []
    if not reference.pitch:
        return [], None, []
    if decoder := tts.decoder():
        align = Aligner(tts, decoder, voice, reference.pitch, accents)
        aligned, words = match_words(selection, options.transcript, lang, models, align)
        return aligned, None, words
    if not (options.transcript or models.whisper or any(clip.text for clip in selection.clips)):
        return [], None, []
    time = partial(reading_times, lang=lang, model=tts, voice=voice)
    times, words = match_words(selection, options.transcript, lang, models, time)
    if not times:
        return [], None, []
    taken, own = np.sum(times, axis=0)
    return [], Factors(slower=taken / own), words


def _with_pitch_and_pace(
    factors: Factors | None, reference: Reference, own: Preview, recipe: Recipe, keep_pace: bool
) -> Factors:
    """The pace is kept within limits. If the words gave none, syllables are counted."""
    if factors is None:
        rates = own.syllable_rate, reference.syllable_rate
        factors = Factors(slower=rates[0] / rates[1] if rates[0] and rates[1] else 1)
    if reference.pitch and own.pitch:
        factors = factors._replace(higher=reference.pitch / own.pitch)
    if keep_pace:
        return factors._replace(slower=1, vowels=1)
    return factors._replace(slower=float(np.clip(factors.slower, 1 / recipe.fastest, _SLOWEST)))
