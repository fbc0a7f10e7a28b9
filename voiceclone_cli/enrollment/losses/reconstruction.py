"""The distance between the log-mel spectrograms of a synthesis and of the audio it copies."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.features.mel import MelFormat
from voiceclone_cli.audio.features.mel_power import mel_power, speech_format
from voiceclone_cli.base.types import Array

# The short window follows consonants, and the long one resolves harmonics.
FORMATS = (speech_format(window=400, hop=100, bins=48), speech_format(1024, 200, 100))
_SMOOTHING = 0.3  # gaps under about this, in nepers, count by their squares
_QUIET_SHARE = 0.1
_DEEPEST = 1e-4  # of each band's mean power; a clean recording's pauses are not worth matching


def noise_floors(recording: Array) -> tuple[Array, ...]:
    """For each format, the mel of the recording's background."""

    def floor(form: MelFormat) -> Array:
        power, _ = mel_power(recording, form)
        quiet = power.sum(axis=1).argsort()[: max(round(_QUIET_SHARE * len(power)), 1)]
        return power[quiet].mean(axis=0) + _DEEPEST * power.mean(axis=0) + 1e-12

    return tuple(map(floor, FORMATS))


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """Smooth L1. The background is added to the synthesis, so that a voice does not learn it."""

    recording: Array  # at 16 kHz, and in step with the synthesis
    floors: tuple[Array, ...]

    def __call__(self, wav: Array) -> tuple[float, Array]:
        loss, d_wav = 0.0, np.zeros_like(wav)
        for form, floor in zip(FORMATS, self.floors, strict=True):
            power, pullback = mel_power(wav, form)
            wanted = np.maximum(mel_power(self.recording, form)[0], floor)
            gap = np.log((power + floor) / wanted) / 2  # of magnitudes
            smooth = np.sqrt(gap**2 + _SMOOTHING**2)
            loss += float(smooth.mean()) - _SMOOTHING
            d_wav += pullback(gap / smooth / (2 * gap.size * (power + floor)))
        return loss, d_wav
