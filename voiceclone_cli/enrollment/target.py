"""The recording as the terms of a loss."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import room_noise
from voiceclone_cli.config.settings import Recipe
from voiceclone_cli.enrollment.losses.guards import rumble_guard
from voiceclone_cli.enrollment.losses.likeness import Likeness
from voiceclone_cli.enrollment.losses.pitch import PitchLoss
from voiceclone_cli.enrollment.losses.terms import Penalty
from voiceclone_cli.enrollment.reference import Reference
from voiceclone_cli.enrollment.state import Calibration
from voiceclone_cli.speaker.embedding import SpeakerEncoder
from voiceclone_cli.speaker.spectral import SpectralEncoder


@dataclass(frozen=True, eq=False)
class Target:
    reference: Reference
    encoder: SpeakerEncoder
    recipe: Recipe
    seed: int

    @property
    def is_spectral(self) -> bool:
        """Whether the spectrum has to stand in for a trained encoder."""
        return not self.encoder.files

    @cached_property
    def likenesses(self) -> list[Likeness]:
        """The speaker encoder's comes first."""
        recipe, reference, encoder = self.recipe, self.reference, self.encoder
        noise = room_noise(reference.sound.samples, RATE)
        noise = replace(noise, spectrum=noise.spectrum * recipe.room_noise)
        term = partial(
            Likeness,
            noise=noise if recipe.room_noise else None,
            pooling=recipe.pooling,
            views=recipe.views,
        )
        rng = np.random.default_rng(self.seed)
        short = None if self.is_spectral else reference.short_embedding(encoder, rng)
        terms = [term("speaker", encoder, reference.embedding(encoder), short_target=short)]
        if (weight := recipe.spectral_weight) and not self.is_spectral:
            spectral = SpectralEncoder()
            terms.append(term("spectral", spectral, reference.embedding(spectral), weight))
        if (weight := recipe.pitch_weight) and reference.pitch:
            pitch = PitchLoss(reference.pitch)
            terms.append(term("pitch", pitch, reference.embedding(pitch), weight))
        return terms

    def guards(self, calibration: Calibration) -> list[Penalty]:
        guards = (calibration.loudness_guard, rumble_guard, calibration.roughness_guard)
        return [Penalty(guard, self.recipe.guard_weight) for guard in guards if guard]
