"""Making recordings comparable: without their silence, at one level, in one room."""

from dataclasses import dataclass

import numpy as np

from voiceclone_cli.audio.features.frames import frame, power_spectrum
from voiceclone_cli.base.types import Array, Vjp
from voiceclone_cli.ops.shapes import crop

BLOCK_SECONDS = 0.03
LOUD_PERCENTILE = 95
SPEECH_RANGE_DB = 30  # how far under the loud blocks a block is still speech
MARGIN_BLOCKS = 3  # kept on each side of speech
LEVEL = 10 ** (-26 / 20)  # RMS
QUIET_SHARE = 0.1
_SILENCE = 1e-12  # a power under any recording's, which keeps logs and quotients finite


def speech_mask(x: Array, rate: int) -> Array:
    """True for the samples in or near speech, judged by energy in whole blocks."""
    size = round(BLOCK_SECONDS * rate)
    if len(x) < size:
        return np.ones(len(x), bool)
    blocks, _ = frame(x, size, size)
    decibels = 10 * np.log10((blocks**2).mean(axis=1) + _SILENCE)
    loud = decibels > np.percentile(decibels, LOUD_PERCENTILE) - SPEECH_RANGE_DB
    # A NaN counts as speech, so that it reaches the loss instead of leaving no samples at all.
    loud |= ~np.isfinite(decibels)
    return np.pad(widened(loud, MARGIN_BLOCKS).repeat(size), (0, len(x) % size))


def widened(mask: Array, reach: int) -> Array:
    return np.convolve(np.pad(mask, reach), np.ones(2 * reach + 1), "valid") > 0


def drop_silence(x: Array, rate: int) -> Vjp:
    """The samples of `speech_mask`, which the pullback holds constant."""
    return crop(x, (speech_mask(x, rate),))


def set_level(x: Array) -> Vjp:
    """Scale to an RMS of -26 dBFS."""
    power = np.mean(x**2) + _SILENCE**2
    gain = LEVEL / np.sqrt(power)

    def pullback(grad: Array) -> Array:
        return gain * (grad - x * (np.mean(grad * x) / power))

    return gain * x, pullback


@dataclass(frozen=True, eq=False)
class RoomNoise:
    """A recording's background, at the level it would have beside speech of RMS 1."""

    spectrum: Array  # amplitude at even steps from 0 Hz to half the rate; all ones is white, RMS 1

    def sample(self, length: int, rng: np.random.Generator) -> Array:
        size = 1 << length.bit_length()  # a length with large prime factors makes the FFT slow
        white = np.fft.rfft(rng.standard_normal(size))
        gains = np.interp(
            np.linspace(0, 1, len(white)), np.linspace(0, 1, len(self.spectrum)), self.spectrum**2
        )
        return np.fft.irfft(white * np.sqrt(gains), size)[:length].astype(self.spectrum.dtype)


def room_noise(x: Array, rate: int) -> RoomNoise:
    """The noise in the quietest tenth of the frames of `x`, which still has its silences."""
    size = 2 * round(BLOCK_SECONDS * rate / 2)
    window = np.hanning(size).astype(x.dtype)
    frames, _ = frame(np.pad(x, (0, max(size - len(x), 0))), size, size // 2)
    by_energy = np.einsum("ij,ij->i", frames, frames).argsort()
    quiet = frames[by_energy[: max(round(QUIET_SHARE * len(frames)), 1)]]
    power, _ = power_spectrum(quiet * window, size)
    speech_power = np.mean(x[speech_mask(x, rate)] ** 2) + _SILENCE
    return RoomNoise(np.sqrt(power.mean(axis=0) / (window @ window) / speech_power))
