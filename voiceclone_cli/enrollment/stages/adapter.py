"""Fitting an adapter. Two kinds of step alternate, and either alone is clearly worse.

One has the decoder copy a crop of the recording, given the speaker's own timing and pitch. The
other has it speak a stock prompt in the model's own way, as it will when the voice is used.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.resample import resample
from voiceclone_cli.audio.features.speech import drop_silence, set_level
from voiceclone_cli.config import Adaptation
from voiceclone_cli.enrollment.alignment import FRAME, Aligned, at_usual_level, good_crops
from voiceclone_cli.enrollment.losses.guards import RoughnessGuard, rumble_guard
from voiceclone_cli.enrollment.losses.likeness import Likeness
from voiceclone_cli.enrollment.losses.reconstruction import Reconstruction, noise_floors
from voiceclone_cli.enrollment.losses.terms import SPEECH, Penalty, Term, require_finite
from voiceclone_cli.enrollment.stage import Forward, Validation
from voiceclone_cli.enrollment.stages.style import StyleStage
from voiceclone_cli.enrollment.state import Check, State
from voiceclone_cli.events import Events
from voiceclone_cli.tts.interface import Decoder, Frames
from voiceclone_cli.tts.voice import Voice
from voiceclone_cli.types import Array, Tensors

_AUDIO = "audio"  # at 16 kHz, pauses included, so that it stays in step with the recording
_KEPT_SHARE = 0.7  # of an adapter that has begun to lose words
_GOLDEN = (5**0.5 - 1) / 2  # its multiples cover an interval evenly, however many are taken


@dataclass(frozen=True, eq=False)
class AdapterStage:
    style: StyleStage  # whose target and checks it shares
    schedule: Adaptation
    name = "Adapting"

    def begin(self, previous: State | None, events: Events) -> State:
        assert previous is not None
        voice, checks = self._decoder.with_adapter(previous.best), previous.checks
        best = previous.best_check
        checks = (Check(0, best.loss, best.similarity),) if best and self._has_encoder else ()
        return State(voice, voice, voice, previous.calibration, checks=checks)

    def forward(self, state: State, rng: np.random.Generator) -> Forward:
        crops, share = self._crops(state), self.schedule.prompt_share
        if not self._has_encoder:
            share /= 2  # a prompt then has only its average spectrum to go by
        prompts_done = int(state.step * share)
        if crops and int((state.step + 1) * share) == prompts_done:
            place = (state.step - prompts_done) * _GOLDEN % 1
            frames, terms = self._crop_step(*crops[int(place * len(crops))])
        else:
            frames, terms = self._prompt_step(state, prompts_done if crops else state.step)

        wav, pull_wav = self._decoder.vjp(frames, state.voice)
        require_finite(wav, "the model's audio")
        audio, pull_audio = resample(wav, self.style.models.tts.sample_rate, RATE)
        speech, pull_speech = drop_silence(audio, RATE)

        def pullback(grads: Tensors) -> Tensors:
            found = pull_wav(pull_audio(grads[_AUDIO] + pull_speech(grads[SPEECH])))
            project = self.style.models.differentiable.project
            return found | {"timbre": project(state.voice, found["timbre"])}

        return Forward({_AUDIO: audio, SPEECH: speech}, pullback, terms, state.calibration)

    def apply(self, voice: Voice, changes: Tensors) -> Voice:
        timbre = self.schedule.timbre_rate * changes["timbre"]
        return self._decoder.moved(voice, changes | {"timbre": timbre})

    def validate(self, state: State, voice: Voice) -> Validation:
        validation = self.style.validate(state, voice)
        # The style is finished, and stays as the plain voice has it.
        mend = partial(self._weakened, state.start) if validation.lost_words else lambda v: v
        validation = validation._replace(correct=mend)
        if self._has_encoder or not (crops := self._crops(state)):
            return validation
        # An average spectrum cannot tell whether an adapter helps. Copying the recording can.
        stretch, start = crops[len(crops) // 2]
        frames, recording = stretch.cropped(start, self._crop_frames)
        audio, _ = resample(self._decoder(frames, voice), self.style.models.tts.sample_rate, RATE)
        distance, _ = Reconstruction(recording, self._floors)(audio)
        return validation._replace(loss=validation.loss + distance)

    def _weakened(self, start: Voice, voice: Voice) -> Voice:
        return voice | {name: x + _KEPT_SHARE * (voice[name] - x) for name, x in start.items()}

    def _crop_step(self, stretch: Aligned, start: int) -> tuple[Frames, list[Term]]:
        frames, recording = stretch.cropped(start, self._crop_frames)
        target, speech = self.style.target, drop_silence(recording, RATE)[0]
        guard = partial(Penalty, weight=target.recipe.guard_weight)
        terms: list[Term] = [
            Penalty(Reconstruction(recording, self._floors), 1, _AUDIO),
            guard(rumble_guard),
            guard(RoughnessGuard.at_the_level_of(speech, target.reference.pitch or 0)),
        ]
        if self._has_encoder:
            same_words = target.encoder.embed(set_level(speech)[0])
            speaker = replace(self._likenesses[0], name="crop", short_target=same_words, pooling=0)
            terms.insert(0, speaker)
        return frames, terms

    def _prompt_step(self, state: State, index: int) -> tuple[Frames, list[Term]]:
        prompts = self.style.models.prompts_in(state.calibration.lang).fitting
        frames = self._decoder.speech(prompts[-1 - index % len(prompts)], state.voice)
        return frames, [*self._likenesses, *self.style.target.guards(state.calibration)]

    def _crops(self, state: State) -> list[tuple[Aligned, int]]:
        stretches, _ = self.style.transcript.aligned(state.calibration.presets)
        return [
            (each, start) for each in stretches for start in good_crops(each, self._crop_frames)
        ]

    @cached_property
    def _likenesses(self) -> list[Likeness]:
        schedule = self.schedule
        weights = [schedule.speaker_weight] * self._has_encoder + [schedule.spectral_weight]
        pairs = zip(self.style.target.likenesses, weights, strict=False)
        return [replace(term, weight=weight, views=schedule.views) for term, weight in pairs]

    @cached_property
    def _floors(self) -> tuple[Array, ...]:
        return noise_floors(at_usual_level(self.style.target.reference.sound.samples))

    @property
    def _crop_frames(self) -> int:
        return round(self.schedule.crop_seconds * RATE / FRAME)

    @property
    def _has_encoder(self) -> bool:
        return not self.style.target.is_spectral

    @property
    def _decoder(self) -> Decoder:
        decoder = self.style.models.differentiable.decoder
        assert decoder is not None
        return decoder
