"""One enrollment, from a reference and a model to a fitted state."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import room_noise
from voiceclone_cli.enrollment.evaluation import Evaluation, hear, rate_by_transcript
from voiceclone_cli.enrollment.loop import Fit
from voiceclone_cli.enrollment.losses.likeness import Objective, Term
from voiceclone_cli.enrollment.losses.pitch import PitchLoss
from voiceclone_cli.enrollment.reference import Reference
from voiceclone_cli.enrollment.start import nearest_presets
from voiceclone_cli.enrollment.state import State
from voiceclone_cli.enrollment.verification import verify_once
from voiceclone_cli.speaker.embedding import SpeakerEncoder, speech_of
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.store.cache import content_digest
from voiceclone_cli.tts.interface import VoiceModel
from voiceclone_cli.tts.prompts import Prompt, Prompts
from voiceclone_cli.tts.voice import Voice


@dataclass(frozen=True, eq=False)
class Enrollment:
    reference: Reference
    model: VoiceModel
    loss: SpeakerEncoder
    presets: dict[str, Voice]
    prompts: Prompts
    transcript: list[Prompt]
    keep_pace: bool
    seed: int

    @cached_property
    def inputs(self) -> dict[str, str]:
        """A digest of each thing that the result depends on."""
        settings = (self.model.recipe, self.prompts, self.transcript, self.keep_pace, self.seed)
        return {
            "recordings": self.reference.digest,
            "model": f"{content_digest(self.model.files)} {self.model.playback}",
            "speaker encoder": self.loss.digest,
            "presets": _digest([voice.digest for voice in self.presets.values()]),
            "settings": _digest(settings),
        }

    @cached_property
    def digest(self) -> str:
        return _digest(self.inputs)

    @cached_property
    def objective(self) -> Objective:
        recipe, reference = self.model.recipe, self.reference
        rng = np.random.default_rng(self.seed)
        short = None if self._is_spectral else reference.short_embedding(self.loss, rng)
        terms = [Term(self.loss, reference.embedding(self.loss), short_target=short)]
        if recipe.spectral_weight and not self._is_spectral:
            spectral = SpectralEncoder()
            terms.append(Term(spectral, reference.embedding(spectral), recipe.spectral_weight))
        if recipe.pitch_weight and reference.pitch:
            pitch = PitchLoss(reference.pitch)
            terms.append(Term(pitch, reference.embedding(pitch), recipe.pitch_weight))
        noise = room_noise(reference.sound.samples, RATE)
        noise = replace(noise, spectrum=noise.spectrum * recipe.room_noise)
        return Objective(
            terms,
            recipe.guard_weight,
            noise if recipe.room_noise else None,
            pooling=recipe.pooling,
            views=recipe.views,
        )

    @cached_property
    def fit(self) -> Fit:
        # The spectral loss is easily met by a voice that no longer speaks, so it is held nearer.
        offset_weight = self.model.recipe.offset_weight if self._is_spectral else 0
        chain, pitch = self.model.differentiable(), self.reference.pitch
        return Fit(self.model, chain, self.objective, self.prompts, pitch, offset_weight, self.seed)

    def verify(self) -> None:
        verify_once(self._setup, self._errors_against_runtime)

    def begin(self, report: Callable[[int, int], None]) -> State:
        """`report` hears how many presets have been scored, and their total."""
        term, prompt = self.objective.terms[0], self.prompts.fitting[0]
        names = nearest_presets(
            self.model, self.presets, term, self.reference.pitch, prompt, self._setup, report
        )
        start = self.model.blend([self.presets[name] for name in names])
        return self.fit.begin(start, names, self._syllable_rate(start))

    def preview(self, voice: Voice) -> Evaluation:
        return hear(self.model, voice, self.prompts.preview, self.objective)

    @property
    def _is_spectral(self) -> bool:
        return isinstance(self.loss, SpectralEncoder)

    @property
    def _setup(self) -> str:
        return f"{self.inputs['model']} {self.inputs['speaker encoder']}"

    def _errors_against_runtime(self) -> dict[str, float]:
        voice, speech = next(iter(self.presets.values())), speech_of(self.reference.sound)
        errors = self.fit.chain.errors_against_runtime(self.prompts.probe, voice)
        return errors | self.loss.errors_against_runtime(speech[: 3 * RATE])

    def _syllable_rate(self, start: Voice) -> float | None:
        if self.keep_pace or self.reference.syllable_rate is None:
            return None
        if not self.transcript:
            return self.reference.syllable_rate
        own_rate = hear(
            self.model, start, self.prompts.validation, self.objective
        ).traits.syllable_rate
        seconds = sum(clip.whole_speaking_seconds() for clip in self.reference.clips)
        return own_rate and rate_by_transcript(
            self.model, start, self.transcript, seconds, own_rate
        )


def checkpoint_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.checkpoint")


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
