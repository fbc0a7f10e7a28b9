"""Fitting the style. Steps fit the timbre, and checks retune pitch and pace."""

import logging
import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import structs

from voiceclone_cli.asr.word_errors import word_errors
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import drop_silence
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Events
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.config.settings import Recipe
from voiceclone_cli.enrollment.evaluation import evaluate, rate_by_transcript
from voiceclone_cli.enrollment.losses.balance import Balanced
from voiceclone_cli.enrollment.losses.guards import LoudnessGuard, RoughnessGuard
from voiceclone_cli.enrollment.losses.likeness import speech_in
from voiceclone_cli.enrollment.losses.terms import SPEECH, Penalty, Term, require_finite
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.sources import transcript_path
from voiceclone_cli.enrollment.stage import Forward, Validation
from voiceclone_cli.enrollment.stages.decoding import Crop, Decoding
from voiceclone_cli.enrollment.stages.manner import Manner, manner_of
from voiceclone_cli.enrollment.stages.prosody import shift_prosody, typical_prosody
from voiceclone_cli.enrollment.stages.start import nearest_presets
from voiceclone_cli.enrollment.state import Calibration, State
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.enrollment.transcript import Transcript
from voiceclone_cli.text.syllables import syllables_in
from voiceclone_cli.tts.voice import Voice

logger = logging.getLogger(__name__)

# Beyond these the measurement is more likely wrong than the speaker unusual.
_SYLLABLE_RATES = (2.5, 8.0)
_LARGEST_CORRECTION = 1.25
_MOST_MISCOUNT = 1.6  # the factor by which syllables that are counted from peaks may be off
# Errors in ln(pitch) and ln(pace) that are left alone, being within the noise of measuring them.
_PITCH_SLACK, _PACE_SLACK = 0.02, 0.03
_PROSODY_WEIGHT = 2  # a semitone's error then counts as 0.007 of similarity
_WORD_SLACK = 1  # Whisper mishears about that many of the checks' words in any voice
KEPT_SHARE = 0.8  # of what a stage has fitted, each time that it is found to lose words
_WORD_WEIGHT = 0.5  # more than an adapter gains


@dataclass(frozen=True, eq=False)
class StyleStage:
    models: Models
    schedule: Recipe
    target: Target
    transcript: Transcript
    keep_pace: bool
    name = "Fitting"

    @cached_property
    def decoding(self) -> Decoding:
        return Decoding(self.models, self.target, self.transcript)

    def begin(self, previous: State | None, events: Events) -> State:
        """Set pitch and pace by what the model predicts. The checks correct what it then does."""
        models, prompt = self.models, self.models.prompts.tuning
        names = nearest_presets(models, self.target, self.transcript.lang, events)
        start = models.tts.blend([models.presets[name] for name in names])
        stretches, lang = self.transcript.aligned(tuple(names))
        if stretches:
            manner = manner_of(stretches, models.differentiable, start, models.prompts.validation)
        else:
            manner = Manner(None if self.keep_pace else self._syllable_rate(start))
        if self.keep_pace:
            manner = Manner(None, manner.wider)
        if (rate := manner.syllable_rate) is not None:
            rate = float(np.clip(rate, *_SYLLABLE_RATES))
        seconds, pitch = typical_prosody(models.differentiable, prompt, start)
        slower = _ratio(syllables_in(prompt.phonemes) / seconds, rate)
        higher = _ratio(self.target.reference.pitch, pitch)
        voice = self._shifted(start, slower, higher, manner.wider, manner.vowels)
        return State(start, voice, voice, Calibration(tuple(names), rate, lang=lang))

    def forward(self, state: State, rng: np.random.Generator) -> Forward:
        turn = self.decoding.turn(state, self.schedule.crop_share)
        if not isinstance(turn, Crop):
            return self._prompt_step(state, turn)
        step = self.decoding.copy(turn, state, self.schedule)
        return step._replace(pullback=lambda grads: {"timbre": step.pullback(grads)["timbre"]})

    def _prompt_step(self, state: State, index: int) -> Forward:
        tts, model, voice = self.models.tts, self.models.differentiable, state.voice
        calibration = state.calibration
        prompts = self.models.prompts_in(calibration.lang).fitting
        # The first step sets the guards, by its prompt and the next. One tape is held at a time.
        more = [] if calibration.loudness_guard else [model.synthesize(prompts[1], voice)[0]]
        fitted = prompts[: self.schedule.prompts]
        wav, pull_wav = model.synthesize(fitted[index % len(fitted)], voice)
        require_finite(wav, "the model's audio")
        if more:
            calibration = self._with_guards(calibration, np.concatenate([wav, *more]))
        speech, pull_speech = speech_in(wav, tts.sample_rate)
        offset = tts.part(voice, "timbre") - tts.part(state.start, "timbre")

        def pullback(grads: Tensors) -> Tensors:
            d_timbre = pull_wav(pull_speech(grads[SPEECH])) + grads["offset"]
            return {"timbre": model.project(voice, d_timbre)}

        terms: list[Term] = [*self.target.likenesses, *self.target.guards(calibration)]
        if self.target.is_spectral:  # a loss that is easily met by a voice that no longer speaks
            terms.append(Penalty(_squared_length, self.schedule.offset_weight, "offset"))
        if most := self.schedule.largest_term:
            terms = [Balanced(terms, most, pullback, state.step)]
        return Forward({SPEECH: speech, "offset": offset}, pullback, terms, calibration)

    def apply(self, voice: Voice, changes: Tensors) -> Voice:
        change = self.models.differentiable.project(voice, changes["timbre"])
        return self.models.tts.moved(voice, "timbre", change)

    def validate(self, state: State, voice: Voice) -> Validation:
        prompts, calibration = self.models.prompts.validation, state.calibration
        heard = evaluate(self.models.tts, voice, prompts, self.target, calibration)
        slower = _ratio(heard.measures.syllable_rate, calibration.syllable_rate)
        higher = _ratio(self.target.reference.pitch, heard.measures.pitch)
        loss = heard.loss + _PROSODY_WEIGHT * (math.log(slower) ** 2 + math.log(higher) ** 2)
        if self.target.is_spectral and (crop := self.decoding.crop(state, 0.5)):
            loss += self.decoding.distance(crop, voice)  # a mean spectrum alone says too little
        lost = self._lost_words(heard.sound)

        def correct(voice: Voice) -> Voice:
            tts, voice = self.models.tts, self._corrected(slower, higher, voice)
            if not lost:
                return voice
            fitted = tts.part(voice, "timbre") - tts.part(state.start, "timbre")
            return tts.moved(voice, "timbre", (KEPT_SHARE - 1) * fitted)

        return Validation(loss + _WORD_WEIGHT * lost, heard.similarity, correct, lost)

    def _lost_words(self, sound: Sound) -> int:
        if not self.models.tts.takes_adapter:
            return 0
        said = " ".join(prompt.text for prompt in self.models.prompts.validation)
        if (heard := next(self.transcript.hear([sound.at(RATE).samples], "en"), None)) is None:
            return 0
        logger.debug("Whisper heard: %s", heard)
        return max(word_errors(said, heard) - _WORD_SLACK, 0)

    def _corrected(self, slower: float, higher: float, voice: Voice) -> Voice:
        if abs(math.log(slower)) < _PACE_SLACK and abs(math.log(higher)) < _PITCH_SLACK:
            return voice
        limits = 1 / _LARGEST_CORRECTION, _LARGEST_CORRECTION
        return self._shifted(voice, *np.clip([slower, higher], *limits))

    def _shifted(self, voice: Voice, *factors: float) -> Voice:
        models, prompt = self.models, self.models.prompts.tuning
        return shift_prosody(models.tts, models.differentiable, prompt, voice, *factors)

    def _with_guards(self, calibration: Calibration, wav: Array) -> Calibration:
        """Guards that allow what `wav` has."""
        speech, _ = drop_silence(Sound(wav, self.models.tts.sample_rate).at(RATE).samples, RATE)
        pitch = self.target.reference.pitch
        return structs.replace(
            calibration,
            loudness_guard=LoudnessGuard.allowing(speech),
            roughness_guard=RoughnessGuard.at_the_level_of(speech, pitch) if pitch else None,
        )

    def _syllable_rate(self, start: Voice) -> float | None:
        tts, reference = self.models.tts, self.target.reference
        # A model that can align has no use for words that did not.
        if not (text := self.transcript.text) or tts.takes_adapter or not reference.syllable_rate:
            return reference.syllable_rate
        if self.transcript.given:
            return self._rate_by(text, start)
        # The .txt beside a recording may be mere notes, and nothing here can hear that.
        with suppress(InputError):  # nothing to speak
            rate = self._rate_by(text, start)
            if not rate or 1 / _MOST_MISCOUNT < rate / reference.syllable_rate < _MOST_MISCOUNT:
                return rate
        logger.warning(
            "%s does not fit the length of the speech, so the pace is set without it. If it is"
            " right, name it with --transcript.",
            ", ".join(str(transcript_path(clip.path)) for clip in reference.clips),
        )
        return reference.syllable_rate

    def _rate_by(self, text: str, start: Voice) -> float | None:
        tts, reference = self.models.tts, self.target.reference
        prompts = list(tts.chunks(text, self.transcript.lang))
        heard = evaluate(tts, start, self.models.prompts.validation, self.target)
        seconds = sum(clip.whole_speaking_seconds() for clip in reference.clips)
        own_rate = heard.measures.syllable_rate
        return own_rate and rate_by_transcript(tts, start, prompts, seconds, own_rate)


def _squared_length(x: Array) -> tuple[float, Array]:
    return float(np.vdot(x, x)), 2 * x


def _ratio(numerator: float | None, denominator: float | None) -> float:
    return numerator / denominator if numerator and denominator else 1.0
