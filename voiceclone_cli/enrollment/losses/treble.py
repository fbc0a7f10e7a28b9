"""The level of the band from 7.6 to 11.6 kHz, which the terms at 16 kHz cannot hear."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.features.frames import frame, power_spectrum
from voiceclone_cli.audio.features.speech import speech_mask
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array, Vjp

_EDGES = (4000, 7600, 8600, 9600, 10600, 11600)  # Hz; levels are relative to the first band
_WINDOW_SECONDS = 0.02
_EMPTY = 1e-3  # a band this far under the first was cut off, as by a codec or a lower rate
_WEIGHT = 0.03


def treble_of(recording: Sound) -> Array | None:
    """ln of each high band's power over the first's, less the noise. NaN for one that is empty."""
    samples, rate = recording.samples, recording.rate
    if rate < 2 * _EDGES[-1]:
        return None
    if len(speech := samples[speech_mask(samples, rate)][: 60 * rate]) < 2 * _WINDOW_SECONDS * rate:
        return None
    power, _ = _band_powers(speech, rate)
    first, *high = np.maximum(power.mean(axis=0) - np.percentile(power, 10, axis=0), 1e-20)
    ratios = np.array(high) / first
    is_whole = np.minimum(ratios, [*ratios[1:], 1]) > _EMPTY  # a cut-off may lie within a band
    return np.log(np.where(is_whole, ratios, np.nan)) if is_whole[0] else None


@dataclass(frozen=True, eq=False)
class Treble:
    """The mean squared gap to a recording's `treble_of`."""

    levels: Array
    rate: int

    def __call__(self, wav: Array) -> tuple[float, Array]:
        power, pullback = _band_powers(wav, self.rate)
        mean = power.mean(axis=0) + 1e-20
        gaps = np.nan_to_num(np.log(mean[1:] / mean[0]) - self.levels)
        d_log = 2 * _WEIGHT * np.array([-gaps.sum(), *gaps]) / len(gaps)
        d_power = np.broadcast_to((d_log / mean / len(power)).astype(wav.dtype), power.shape)
        return _WEIGHT * float(np.mean(gaps**2)), pullback(d_power)


def _band_powers(x: Array, rate: int) -> Vjp:
    """[frames, bands], for each hertz."""
    size = 2 * round(_WINDOW_SECONDS * rate / 2)
    window, hertz = np.hanning(size).astype(x.dtype), np.fft.rfftfreq(size, 1 / rate)
    bands = np.digitize(hertz, _EDGES)[:, None] == np.arange(1, len(_EDGES))
    filters = (bands / bands.sum(axis=0)).astype(x.dtype)
    frames, unframe = frame(x, size, size // 2)
    power, pull_power = power_spectrum(frames * window, size)
    return power @ filters, lambda grad: unframe(pull_power(grad @ filters.T) * window)
