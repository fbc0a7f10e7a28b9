"""The log-mel spectrogram that NSF-HiFiGAN vocoders are trained on."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from voiceclone_cli.audio.features.frames import frame
from voiceclone_cli.base.types import Array

FLOOR = 1e-5  # magnitudes are raised to this, so a mel's lowest value is -11.513

# Slaney's scale is linear up to 1 kHz, which is 15 mel; then 27 mel make a factor of 6.4.
_KNEE_HZ, _KNEE_MEL, _MEL_PER_NEPER = 1000.0, 15.0, 27 / np.log(6.4)
_BLOCK_FRAMES = 512


@dataclass(frozen=True)
class MelFormat:
    """How a mel is laid out in time and frequency. The defaults are OpenVPI's."""

    sample_rate: int = 44_100
    hop: int = 512
    fft_size: int = 2048
    window: int = 2048
    bins: int = 128
    low_hz: float = 40
    high_hz: float = 16_000

    @property
    def step(self) -> float:
        """Seconds from one frame to the next."""
        return self.hop / self.sample_rate

    def times(self, frames: int) -> Array:
        """The middle of each frame, in seconds."""
        return (np.arange(frames) + 0.5) * self.hop / self.sample_rate


OPENVPI = MelFormat()


def band_edges(form: MelFormat) -> Array:
    """[bins + 2] in Hz. Band b rises from edge b, peaks at edge b + 1 and ends at edge b + 2."""
    ends = np.array([form.low_hz, form.high_hz]) / _KNEE_HZ
    low, high = _KNEE_MEL * np.minimum(ends, 1) + _MEL_PER_NEPER * np.log(np.maximum(ends, 1))
    mels = np.linspace(low, high, form.bins + 2)
    above_knee = np.exp((mels - _KNEE_MEL) / _MEL_PER_NEPER)
    return _KNEE_HZ * np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, above_knee)


@cache
def filterbank(form: MelFormat) -> Array:
    """[FFT bins, mel bins]: triangles of unit area."""
    hertz = np.fft.rfftfreq(form.fft_size, 1 / form.sample_rate)[:, None]
    edges = band_edges(form)
    low, peak, high = edges[:-2], edges[1:-1], edges[2:]
    triangles = np.minimum((hertz - low) / (peak - low), (high - hertz) / (high - peak))
    return np.maximum(triangles, 0) * 2 / (high - low)


def hann(length: int) -> Array:
    return np.hanning(length + 1)[:-1]


def log_mel(samples: Array, form: MelFormat = OPENVPI) -> Array:
    """[samples // hop, bins] of natural-log magnitudes, from at least one hop of audio."""
    overhang = form.fft_size - form.hop
    padded = np.pad(samples, (overhang // 2, overhang - overhang // 2), mode="reflect")
    frames, _ = frame(padded, form.fft_size, form.hop)
    margin = form.fft_size - form.window
    window = np.pad(hann(form.window), (margin // 2, margin - margin // 2))

    mel = np.empty((len(frames), form.bins), samples.dtype)
    for start in range(0, len(frames), _BLOCK_FRAMES):
        block = slice(start, start + _BLOCK_FRAMES)
        magnitudes = np.abs(np.fft.rfft(frames[block] * window))
        mel[block] = np.log(np.maximum(magnitudes @ filterbank(form), FLOOR))
    return mel
