"""The speech that a voice is fitted to, with its pitch and pace."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from voiceclone_cli.audio.analysis.pace import syllable_rate
from voiceclone_cli.audio.analysis.pitch import median_pitch
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.types import Array
from voiceclone_cli.enrollment.recordings import Clip, beginning_of, warn_of_faults
from voiceclone_cli.speaker.embedding import Encoder, speech_of

_ENOUGH_SPEECH_SECONDS = 3
_ENOUGH_TO_HOLD_OUT, _HELD_OUT_SECONDS, _LEAST_CLIP_SECONDS = 20, 4, 0.25  # of speech
_CROPS, _CROP_SECONDS = 30, 2


@dataclass(frozen=True, eq=False)
class Reference:
    clips: list[Clip]
    sound: Sound  # the clips, joined
    pitch: float | None
    syllable_rate: float | None  # for each second of speaking
    # Kept by `hold_out`, so a clip that stays whole is not embedded again.
    _embeddings: dict[tuple[Clip, Encoder], Array] = field(default_factory=dict, repr=False)

    @property
    def speech_seconds(self) -> float:
        return sum(clip.speech_seconds for clip in self.clips)

    @property
    def treble(self) -> Array | None:
        """That of the longest clip that has any."""
        longest_first = sorted(self.clips, key=lambda clip: -clip.speech_seconds)
        return next((clip.treble for clip in longest_first if clip.treble is not None), None)

    def embedding(self, encoder: Encoder) -> Array:
        """The clips' mean, weighted by their speech."""
        for clip in self.clips:
            if (clip, encoder) not in self._embeddings:
                self._embeddings[clip, encoder] = encoder.embed(speech_of(clip.sound))
        embeddings = [self._embeddings[clip, encoder] for clip in self.clips]
        weights = np.array([clip.speech_seconds for clip in self.clips], np.float32)
        return np.average(embeddings, axis=0, weights=weights)

    def short_embedding(self, encoder: Encoder, rng: np.random.Generator) -> Array:
        """The mean over crops of a prompt's length, disturbed as a prompt's views are."""
        speech = speech_of(self.sound)
        size = min(_CROP_SECONDS * RATE, len(speech))
        starts = np.linspace(0, len(speech) - size, _CROPS, dtype=int)
        return np.mean(
            [encoder.embed(speech[start : start + size], rng) for start in starts], axis=0
        )


def pooled(clips: list[Clip]) -> Reference:
    """The clips as one reference. Warns of what will spoil the voice."""
    warn_of_faults(clips)
    if (seconds := sum(clip.speech_seconds for clip in clips)) < _ENOUGH_SPEECH_SECONDS:
        names = ", ".join(str(clip.path) for clip in clips)
        advice = "so expect a weak likeness. 10 s is better."
        notify("poor input", f"There is only {seconds:.1f} s of speech in {names}, {advice}")
    sound = _joined(clips)
    if (pitch := median_pitch(sound)) is None:
        notify("poor input", "No voiced speech was found, so pitch and pace are not fitted.")
    return Reference(clips, sound, pitch, syllable_rate(sound.samples) if pitch else None)


def hold_out(reference: Reference) -> tuple[Reference, Sound | None]:
    """The reference without its last seconds, and those seconds, if it has enough speech."""
    if reference.speech_seconds < _ENOUGH_TO_HOLD_OUT:
        return reference, None
    room, clips = reference.speech_seconds - _HELD_OUT_SECONDS, []
    for clip in reference.clips:
        if room >= _LEAST_CLIP_SECONDS:
            clips.append(clip if clip.speech_seconds <= room else beginning_of(clip, room))
        room -= clip.speech_seconds
    sound = _joined(clips)
    held_out = Sound(reference.sound.samples[len(sound.samples) :], RATE)
    return replace(reference, clips=clips, sound=sound), held_out


def samples_digest(clips: list[Clip]) -> str:
    """What checkpoints of formats 1 and 2 are keyed by."""
    return hashlib.sha256(_joined(clips).samples.tobytes()).hexdigest()


def _joined(clips: list[Clip]) -> Sound:
    return Sound(np.concatenate([clip.sound.samples for clip in clips]), RATE)
