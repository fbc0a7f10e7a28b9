"""The checks of a text-to-speech model, in the order that an enrollment would meet them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec import structs

from voiceclone_cli.asr.word_errors import word_errors, words_in
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.checks.rehearsal.verdict import (
    SAMPLE,
    Check,
    Verdict,
    sounds_like_speech,
    verdict_of,
)
from voiceclone_cli.enrollment.evaluation import evaluate
from voiceclone_cli.enrollment.loop import step
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.recordings import clip_of
from voiceclone_cli.enrollment.reference import pooled
from voiceclone_cli.enrollment.stages.style import StyleStage
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.enrollment.transcript import Transcript
from voiceclone_cli.enrollment.verification import gradient_fault, parity_fault
from voiceclone_cli.speaker.naming import score_name
from voiceclone_cli.tts.model import Chunk

_MOST_WORD_ERRORS = 0.2  # of the words
_FEWEST_STEPS, _STEP_SHARE = 12, 0.1  # of the recipe's
_LEAST_GAIN = 0.01


@dataclass(frozen=True, eq=False)
class VoiceModelRehearsal:
    models: Models
    events: Events

    @property
    def checks(self) -> dict[str, Check]:
        return {
            "parity": lambda: self._on_either_path("parity", self._parity),
            "gradient": lambda: self._on_either_path("gradient", self._gradient),
            "speech": self._speech,
            "fit": self._fit,
        }

    def _on_either_path(self, name: str, check: Callable[[], Verdict]) -> Verdict:
        """A wrong rewrite fails the check, but the rehearsal goes on as `enroll` would."""
        verdict = verdict_of(name, check)
        if verdict.passed or not self.models.is_optimized:
            return verdict
        self.models.take_path(optimize=False)
        plain = "passes, and enroll will take it" if verdict_of(name, check).passed else "fails too"
        return replace(verdict, summary=f"{verdict.summary}; the plain path {plain}")

    def _parity(self) -> Verdict:
        fault = parity_fault(errors := self.models.runtime_errors())
        agreed = f"{len(errors)} networks are within {max(errors.values()):.1e} of onnxruntime"
        return Verdict(not fault, fault or agreed, errors)

    def _gradient(self) -> Verdict:
        fault = gradient_fault(error := self.models.gradient_error())
        agreed = f"it is {error:.1%} outside the range of the central differences"
        return Verdict(not fault, fault or agreed, {"error": error})

    def _speech(self) -> Verdict:
        prompts = self.models.prompts.validation
        sound = self._spoken(prompts, self._native_presets()[0])
        if not np.isfinite(sound.samples).all() or not sounds_like_speech(sound):
            return Verdict(False, "the audio is not speech: it has no voice's pitch and syllables")
        if (whisper := self.models.whisper) is None:
            return Verdict(True, "it has a voice's pitch and syllables; the words were not checked")
        said = " ".join(prompt.text for prompt in prompts)
        (heard,) = whisper.transcribe([sound.at(RATE).samples], "en")
        errors, words = word_errors(said, heard), len(words_in(said))
        passed = errors <= _MOST_WORD_ERRORS * words
        summary = f"Whisper misheard {errors} of {words} words"
        figures = {"word errors": float(errors), "words": words}
        return Verdict(
            passed, summary if passed else f"the audio is not clear speech: {summary}", figures
        )

    def _fit(self) -> Verdict:
        """Scored from where pitch and pace are already set, so that the gain is the gradient's."""
        models, (goal, sound, text) = self.models, self._goal()
        most_seconds = models.config.enroll.reference_seconds
        clip = replace(clip_of(Path(goal), sound, most_seconds), faults=())
        recipe = models.tts.recipe
        steps = max(round(_STEP_SHARE * recipe.steps), _FEWEST_STEPS)
        target = Target(pooled([clip], models.threads), models.encoder, recipe, seed=0)
        text = text if models.tts.takes_adapter else None  # the others would time a file by it
        transcript = Transcript(models, target.reference, text, "en", self.events)
        schedule = structs.replace(recipe, steps=steps)
        stage = StyleStage(models, schedule, target, transcript, keep_pace=False)

        first = state = stage.begin(None, self.events)
        for done in range(steps):
            self.events.report(Progress("Fitting", done, steps))
            state = step(stage, state, np.random.default_rng(done))
        before, after = (
            evaluate(models.tts, each.voice, models.prompts.validation, target).similarity
            for each in (first, state)
        )
        score = score_name(models.encoder.name).lower()
        summary = f"{steps} steps towards {goal} took the {score} from {before:.2f} to {after:.2f}"
        figures = {"steps": steps, "before": before, "after": after}
        return Verdict(after >= before + _LEAST_GAIN, summary, figures)

    def _goal(self) -> tuple[str, Sound, str | None]:
        """What to call it, its recording and its words. A preset is taken out of the starts."""
        if len(names := self._native_presets()) == 1:
            return "the sample, for want of a second preset,", read_audio(SAMPLE), None
        prompts = self.models.prompts.preview
        sound = self._spoken(prompts, names[-1])
        del self.models.presets[names[-1]]
        return "a preset that was left out", sound, " ".join(prompt.text for prompt in prompts)

    def _native_presets(self) -> list[str]:
        return self.models.tts.presets_for("en", self.models.presets)

    def _spoken(self, prompts: tuple[Chunk, ...], preset: str) -> Sound:
        tts, voice = self.models.tts, self.models.presets[preset]
        sounds = [tts.synthesize(prompt, voice).samples for prompt in prompts]
        return Sound(np.concatenate(sounds), tts.sample_rate)
