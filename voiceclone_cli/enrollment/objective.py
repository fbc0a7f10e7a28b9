"""What each step of a fit speaks, and the terms of its loss.

A crop step has the decoder copy two seconds of the recording, given the speaker's own timing, pitch
and energy. A prompt step speaks a stock sentence as the voice would, and compares it with all of
the recording. They alternate, since either kind alone is clearly worse.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.speech import drop_silence, room_noise
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.alignment import Crop, at_usual_level
from voiceclone_cli.enrollment.losses.crop_likeness import CropLikeness
from voiceclone_cli.enrollment.losses.guards import (
    LoudnessGuard,
    RoughnessGuard,
    hiss_guard,
    rumble_guard,
)
from voiceclone_cli.enrollment.losses.likeness import Likeness
from voiceclone_cli.enrollment.losses.pitch import PitchLoss
from voiceclone_cli.enrollment.losses.reconstruction import Reconstruction, noise_floors
from voiceclone_cli.enrollment.losses.room import InRoom, echo_share
from voiceclone_cli.enrollment.losses.terms import AUDIO, WAV, Penalty, Term
from voiceclone_cli.enrollment.losses.treble import Treble
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.preview import Preview
from voiceclone_cli.enrollment.reference import Reference
from voiceclone_cli.speaker.frame_features import FrameFeatures
from voiceclone_cli.speaker.onnx_encoder import OnnxEncoder
from voiceclone_cli.speaker.spectral import SpectralEncoder
from voiceclone_cli.tts.trainable import Decoder, Frames

_GOLDEN = (5**0.5 - 1) / 2  # its multiples cover an interval evenly, however many are taken
_RECONSTRUCTION_WEIGHT, _FEATURE_WEIGHT = 1.2, 12
# In ln(the share of noise). A crop may be this much rougher than the start; the rest is the room.
_ROUGHER_CROPS = 0.5


class Example(NamedTuple):
    """One step."""

    source: Any  # what the network speaks from: frames, or a chunk of text
    terms: Sequence[Term]


@dataclass(frozen=True, eq=False)
class Objective:
    """The terms that aim at one reference."""

    likenesses: list[Likeness]  # for prompts; the speaker encoder's comes first
    loudness: LoudnessGuard
    roughness: RoughnessGuard | None
    floors: tuple[Array, ...]  # the recording's background, as `Reconstruction` hears it
    echo: float  # its share of the recording's power
    frame_features: FrameFeatures | None
    treble: list[Term]
    guard_weight: float

    @classmethod
    def of(cls, reference: Reference, start: Preview, models: Models, seed: int) -> "Objective":
        """The guards allow what the starting voice does in `start`."""
        recipe, encoder, samples = models.tts.recipe, models.encoder, reference.sound.samples
        noise = room_noise(samples, RATE) if recipe.models_the_room else None
        term = partial(Likeness, noise=noise, pooling=0.5, views=recipe.views)
        likenesses = [term("speaker", encoder, reference.embedding(encoder))]
        if isinstance(encoder, OnnxEncoder):
            short = reference.short_embedding(encoder, np.random.default_rng(seed))
            likenesses[0] = replace(likenesses[0], encoder=encoder.smoothed(), short_target=short)
            spectral = SpectralEncoder()
            target = reference.embedding(spectral)
            likenesses.append(term("spectral", spectral, target, recipe.spectral_weight))
        if recipe.pitch_weight and reference.pitch:
            pitch = PitchLoss(reference.pitch)
            likenesses.append(term("pitch", pitch, reference.embedding(pitch), recipe.pitch_weight))

        speech, roughness = drop_silence(start.sound.at(RATE).samples, RATE)[0], None
        if reference.pitch:
            own = RoughnessGuard.at_the_level_of(speech, start.pitch or reference.pitch)
            roughness = replace(own, pitch=reference.pitch)
        treble = reference.treble
        return cls(
            likenesses,
            LoudnessGuard.allowing(speech),
            roughness,
            noise_floors(at_usual_level(samples)),
            echo_share(samples) if recipe.models_the_room else 0,
            models.frame_features,
            [] if treble is None else [Penalty(Treble(treble, start.sound.rate), 1, WAV)],
            recipe.guard_weight,
        )

    def of_prompt(self) -> list[Term]:
        return [*self._in_room(self.likenesses), *self.guards, *self.treble]

    def of_crop(self, recording: Array) -> list[Term]:
        speaker, roughness = self.likenesses[0], self.roughness
        if roughness and not self.echo:
            own = RoughnessGuard.at_the_level_of(drop_silence(recording, RATE)[0], roughness.pitch)
            roughness = replace(own, limit=min(own.limit, roughness.limit + _ROUGHER_CROPS))
        copy = Reconstruction(recording, self.floors)
        terms: list[Term] = [Penalty(copy, _RECONSTRUCTION_WEIGHT, AUDIO)]
        if isinstance(speaker.encoder, OnnxEncoder):
            terms.append(CropLikeness(speaker.encoder, recording, speaker.noise, speaker.views))
        elif self.frame_features:
            distance = partial(self.frame_features.loss, recording=recording)
            terms.append(Penalty(distance, _FEATURE_WEIGHT, AUDIO))
        return [*self._in_room(terms), *self._guards(roughness), *self.treble]

    @property
    def guards(self) -> list[Penalty]:
        """Those of a prompt."""
        return self._guards(self.loudness, self.roughness)

    def _in_room(self, terms: Sequence[Term]) -> Sequence[Term]:
        return [InRoom(terms, self.echo)] if self.echo else terms

    def _guards(self, *guards: LoudnessGuard | RoughnessGuard | None) -> list[Penalty]:
        return [Penalty(guard, self.guard_weight) for guard in (rumble_guard, *guards) if guard]


def examples_of(
    objective: Objective,
    prompts: Sequence[Any],
    crops: Sequence[Crop],
    steps: int,
    crop_share: float,
    decoder: Decoder | None,
) -> list[Example]:
    """One for each step. The crops are spread over the recording, and the prompts take turns."""
    examples, next_prompt = [], cycle(prompts)
    for step in range(steps):
        copied = int(step * crop_share)
        if crops and int((step + 1) * crop_share) > copied:
            source, recording = crops[int((copied + crop_share) * _GOLDEN % 1 * len(crops))]
            terms = objective.of_crop(recording)
        else:
            source, terms = next(next_prompt), objective.of_prompt()
        if decoder and isinstance(source, Frames):
            hiss = partial(hiss_guard, pauses=decoder.pauses(source))
            terms.append(Penalty(hiss, objective.guard_weight, WAV))
        examples.append(Example(source, terms))
    return examples
