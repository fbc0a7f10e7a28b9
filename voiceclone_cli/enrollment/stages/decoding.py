"""Steps through a model's decoder alone, which both stages take.

A crop step has the decoder copy two seconds of the recording, given the speaker's own timing,
pitch and energy. Crop steps and prompt steps alternate: either kind alone is clearly worse.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.resample import resample
from voiceclone_cli.audio.features.speech import drop_silence, set_level
from voiceclone_cli.base.types import Array, Tensors
from voiceclone_cli.config.settings import Schedule
from voiceclone_cli.enrollment.alignment import FRAME, at_usual_level, good_crops, with_short_joined
from voiceclone_cli.enrollment.losses.guards import RoughnessGuard, hiss_guard, rumble_guard
from voiceclone_cli.enrollment.losses.reconstruction import Reconstruction, noise_floors
from voiceclone_cli.enrollment.losses.terms import SPEECH, Penalty, Term, require_finite
from voiceclone_cli.enrollment.models import Models
from voiceclone_cli.enrollment.stage import Forward
from voiceclone_cli.enrollment.state import State
from voiceclone_cli.enrollment.target import Target
from voiceclone_cli.enrollment.transcript import Transcript
from voiceclone_cli.tts.trainable import Decoder, Frames
from voiceclone_cli.tts.voice import Voice

_WAV = "wav"  # as the model makes it
_AUDIO = "audio"  # at 16 kHz, pauses included, so that it stays in step with the recording
_GOLDEN = (5**0.5 - 1) / 2  # its multiples cover an interval evenly, however many are taken
_CROP_FRAMES = 2 * RATE // FRAME  # shorter crops give a clearly worse likeness
_PROMPTS_WITHOUT_ENCODER = 0.3  # of their usual share: they have only a mean spectrum to go by


class Crop(NamedTuple):
    frames: Frames
    recording: Array


@dataclass(frozen=True, eq=False)
class Decoding:
    models: Models
    target: Target
    transcript: Transcript

    @property
    def decoder(self) -> Decoder:
        decoder = self.models.differentiable.decoder
        assert decoder is not None
        return decoder

    def turn(self, state: State, crop_share: float) -> Crop | int:
        """The crop that this step copies, or else how many prompt steps have gone before."""
        if self.target.is_spectral and crop_share:
            crop_share = 1 - _PROMPTS_WITHOUT_ENCODER * (1 - crop_share)
        copied = int(state.step * crop_share)
        if (
            not crop_share
            or (crop := self.crop(state, (copied + crop_share) * _GOLDEN % 1)) is None
        ):
            return state.step
        return crop if int((state.step + 1) * crop_share) > copied else state.step - copied

    def crop(self, state: State, place: float) -> Crop | None:
        """At that share of the way through the recording. None if nothing has aligned."""
        stretches, _ = self.transcript.aligned(state.calibration.presets)
        stretches = with_short_joined(stretches, _CROP_FRAMES)
        crops = [(each, start) for each in stretches for start in good_crops(each, _CROP_FRAMES)]
        if not crops:
            return None
        stretch, start = crops[int(place * len(crops))]
        return Crop(*stretch.cropped(start, _CROP_FRAMES))

    def copy(self, crop: Crop, state: State, schedule: Schedule) -> Forward:
        target, speech = self.target, drop_silence(crop.recording, RATE)[0]
        guard = partial(Penalty, weight=target.recipe.guard_weight)
        reconstruction = Reconstruction(crop.recording, self._floors)
        terms: list[Term] = [
            Penalty(reconstruction, schedule.reconstruction_weight, _AUDIO),
            guard(rumble_guard),
            guard(RoughnessGuard.at_the_level_of(speech, target.reference.pitch or 0)),
        ]
        if not target.is_spectral:
            same_words = target.encoder.embed(set_level(speech)[0])
            speaker = replace(target.likenesses[0], name="crop", pooling=0, views=schedule.views)
            terms.insert(0, replace(speaker, short_target=same_words))
        return self.forward(crop.frames, state, terms)

    def forward(self, frames: Frames, state: State, terms: list[Term]) -> Forward:
        """Its pullback is to the timbre and to an adapter's offsets."""
        wav, pull_wav = self.decoder.vjp(frames, state.voice)
        require_finite(wav, "the model's audio")
        audio, pull_audio = resample(wav, self.models.tts.sample_rate, RATE)
        speech, pull_speech = drop_silence(audio, RATE)

        def pullback(grads: Tensors) -> Tensors:
            found = pull_wav(grads[_WAV] + pull_audio(grads[_AUDIO] + pull_speech(grads[SPEECH])))
            timbre = self.models.differentiable.project(state.voice, found["timbre"])
            return found | {"timbre": timbre}

        hiss = partial(hiss_guard, pauses=self.decoder.pauses(frames))
        terms = [*terms, Penalty(hiss, self.target.recipe.guard_weight, _WAV)]
        outputs = {_WAV: wav, _AUDIO: audio, SPEECH: speech}
        return Forward(outputs, pullback, terms, state.calibration)

    def distance(self, crop: Crop, voice: Voice) -> float:
        audio, _ = resample(self.decoder(crop.frames, voice), self.models.tts.sample_rate, RATE)
        return Reconstruction(crop.recording, self._floors)(audio)[0]

    @cached_property
    def _floors(self) -> tuple[Array, ...]:
        return noise_floors(at_usual_level(self.target.reference.sound.samples))
