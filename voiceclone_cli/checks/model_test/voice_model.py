"""The checks of a text-to-speech model, in the order that an enrollment would meet them."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from voiceclone_cli.asr.word_errors import word_errors, words_in
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.io.reading import read_audio
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.events import Events, Progress
from voiceclone_cli.checks.model_test.verdict import (
    SAMPLE,
    Check,
    Verdict,
    sounds_like_speech,
    verdict_of,
)
from voiceclone_cli.enrollment.fit import State, fit
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.options import EnrollOptions
from voiceclone_cli.enrollment.prepare import prepare
from voiceclone_cli.enrollment.recordings import Selection, clip_of
from voiceclone_cli.enrollment.scores import speak
from voiceclone_cli.enrollment.verification import (
    gradient_fault,
    network_of,
    parity_fault,
    runtime_errors,
    slope_error,
)
from voiceclone_cli.speaker.naming import score_name
from voiceclone_cli.tts.model import Chunk
from voiceclone_cli.tts.prompts import prompts_in
from voiceclone_cli.tts.trainable import Differentiable

_MOST_WORD_ERRORS = 0.2  # of the words
_FEWEST_STEPS, _MOST_STEPS, _STEP_SHARE = 12, 50, 0.1  # of the recipe's
_LEAST_GAIN = 0.01


class SpeechModelTest:
    def __init__(self, models: Models, events: Events) -> None:
        self.models, self.events, self._prompts = models, events, prompts_in("en", models.tts)
        self._optimize = models.config.optimize
        self._networks = lru_cache(1)(partial(network_of, models))

    @property
    def _net(self) -> Differentiable:
        return self._networks(self._optimize)

    @property
    def checks(self) -> dict[str, Check]:
        return {
            "parity": lambda: self._on_either_path("parity", self._parity),
            "gradient": lambda: self._on_either_path("gradient", self._gradient),
            "speech": self._speech,
            "fit": self._fit,
        }

    def _on_either_path(self, name: str, check: Callable[[], Verdict]) -> Verdict:
        """A wrong rewrite fails the check, but the test goes on as `enroll` would."""
        verdict = verdict_of(name, check)
        if verdict.passed or not self._optimize:
            return verdict
        self._optimize = False
        plain = "passes, and enroll will take it" if verdict_of(name, check).passed else "fails too"
        return replace(verdict, summary=f"{verdict.summary}; the plain path {plain}")

    def _parity(self) -> Verdict:
        fault = parity_fault(errors := runtime_errors(self.models, self._net))
        agreed = f"{len(errors)} networks are within {max(errors.values()):.1e} of onnxruntime"
        return Verdict(not fault, fault or agreed, errors)

    def _gradient(self) -> Verdict:
        fault = gradient_fault(error := slope_error(self.models, self._net))
        agreed = f"it is {error:.1%} outside the range of the central differences"
        return Verdict(not fault, fault or agreed, {"error": error})

    def _speech(self) -> Verdict:
        prompts = self._prompts.validation
        sound = self._spoken(prompts, self._native_presets()[0])
        if not sounds_like_speech(sound):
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
        steps = min(max(round(_STEP_SHARE * models.tts.recipe.steps), _FEWEST_STEPS), _MOST_STEPS)
        options = EnrollOptions(
            goal, config=models.config, events=self.events, steps=steps, lang="en", transcript=text
        )
        problem = prepare(Selection([clip], []), options, models, lambda: self._net)
        state = State(problem.start, problem.start)
        for state in fit(problem, self._net, state):  # noqa: B020
            self.events.report(Progress("Fitting", state.step, steps))
        before, after = (problem.validate(v, 0).similarity for v in (problem.start, state.voice))
        score = score_name(models.encoder.name).lower()
        summary = f"{steps} steps towards {goal} took the {score} from {before:.2f} to {after:.2f}"
        figures = {"steps": steps, "before": before, "after": after}
        return Verdict(after >= before + _LEAST_GAIN, summary, figures)

    def _goal(self) -> tuple[str, Sound, str | None]:
        """What to call it, its recording and its words. A preset is taken out of the starts."""
        if len(names := self._native_presets()) == 1:
            return "the sample, for want of a second preset,", read_audio(SAMPLE), None
        prompts = self._prompts.preview + self._prompts.fitting[:1]
        sound = self._spoken(prompts, names[-1])
        del self.models.presets[names[-1]]
        return "a preset that was left out", sound, " ".join(prompt.text for prompt in prompts)

    def _native_presets(self) -> list[str]:
        return self.models.tts.presets_for("en", self.models.presets)

    def _spoken(self, prompts: list[Chunk], preset: str) -> Sound:
        return speak(prompts, self.models.presets[preset], self.models.tts)
