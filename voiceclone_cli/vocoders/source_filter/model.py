"""A vocoder with no weights: harmonics of f0 plus noise, filtered until their mel is the target.

A mel resolves the lowest harmonics of the pitch that it was recorded at. Where f0 asks for that
pitch, the filter follows every band. Where f0 has moved, it follows only the envelope, since the
old harmonics would otherwise come back as a second voice.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.audio.features.f0 import LOWEST_PITCH_HZ, fill_unvoiced
from voiceclone_cli.audio.features.frames import frame, overlap_add
from voiceclone_cli.audio.features.mel import FLOOR, OPENVPI, band_edges, filterbank, hann
from voiceclone_cli.types import Array
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.oscillator import frame_noise, running_phase
from voiceclone_cli.vocoders.source_filter.mel_pitch import (
    NEIGHBOURS,
    harmonic_scores,
    octaves_from,
)
from voiceclone_cli.vocoders.streaming import LONGEST_PASS, Renderer

RATE, HOP, FFT_SIZE = OPENVPI.sample_rate, OPENVPI.hop, OPENVPI.fft_size
OVERHANG = (FFT_SIZE - HOP) // 2
FFT_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / RATE)
EDGE_HZ = band_edges(OPENVPI)
BAND_HZ = EDGE_HZ[1:-1]

CORRECTIONS = 6
MAX_BOOST = 1.5  # nepers in one correction
QUIETEST = FLOOR / 100
TOP_HARMONIC_HZ = 19_000  # above the mel's last band, so harmonics come and go unheard
BREATH = np.interp(FFT_HZ, [0, 2000, 5000, 9000], [0.02, 0.05, 0.4, 1])  # noise in voiced frames
AUDIBLE = np.interp(FFT_HZ, [0, EDGE_HZ[0], BAND_HZ[-1], EDGE_HZ[-1]], [0, 1, 1, 0])

# Soft thresholds: not at all below the first figure, wholly above the second.
VOICED_SCORE = (0.14, 0.2)
MOVED_SEMITONES = (0.25, 0.75)


class SourceFilter(MelVocoder):
    mel_format = OPENVPI
    context_frames = (FFT_SIZE // HOP - 1) * (1 + CORRECTIONS) + NEIGHBOURS
    max_f0 = RATE / 16  # as for PC-NSF-HiFiGAN, so that either can stand in for the other
    wants_filled_f0 = False
    follows_f0 = True

    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads

    def __call__(self, mel: ArrayLike, f0: ArrayLike, *, seed: int = 0) -> Array:
        """mel [T, 128] and f0 [T], 0 where unvoiced, to [512 T] samples."""
        return np.concatenate(list(self.stream(mel, f0, LONGEST_PASS, seed)))

    def _renderer(self, mel: Array, f0: Array, seed: int) -> Renderer:
        voiced = f0 > 0
        was_filled = voiced.all()  # then only the mel can tell which frames are unvoiced
        pitch = np.clip(fill_unvoiced(f0), LOWEST_PITCH_HZ, self.max_f0)
        # A frame's f0 belongs to its middle, so the oscillator runs on half frames.
        half_frames = np.interp(np.arange(2 * len(f0)) / 2 - 0.5, np.arange(len(f0)), pitch)

        def render(frames: slice, own: slice) -> Array:
            target = np.maximum(np.exp(mel[frames], dtype=np.float64), FLOOR)
            scores = harmonic_scores(target)
            voicing = _ramp(scores.max(axis=1), *VOICED_SCORE) if was_filled else voiced[frames]

            pulses = _harmonics(half_frames, slice(2 * frames.start, 2 * frames.stop))
            noise = frame_noise(seed, frames, (HOP,)).ravel()
            breath = 1 - voicing[:, None] * (1 - BREATH)
            source = np.sqrt(1 - breath**2) * _stft(pulses) + breath * _stft(noise)

            octaves = octaves_from(pitch[frames], scores, weights=voicing + 0.1)
            return _fit(source, target, pitch[frames], octaves)[own].astype(np.float32)

        return render


def _harmonics(f0: Array, frames: slice) -> Array:
    """Every harmonic below `TOP_HARMONIC_HZ`, with the spectral density of unit white noise."""
    cycles, _ = running_phase(f0, HOP // 2, RATE, frames, glide=True)
    cycles -= np.rint(cycles)
    hertz = np.interp(frames.start + np.arange(len(cycles)) / (HOP // 2), np.arange(len(f0)), f0)
    count, entering = np.divmod(TOP_HARMONIC_HZ / hertz, 1)
    cosines = (count + 0.5) * np.sinc((2 * count + 1) * cycles) / np.sinc(cycles) - 0.5  # Dirichlet
    cosines += entering * np.cos(2 * np.pi * (count + 1) * cycles)
    return cosines * np.sqrt(4 * hertz / RATE)


def _fit(source: Array, target: Array, pitch: Array, octaves: Array) -> Array:
    """Filter the source's spectra into samples. The target's own pitch is `octaves` above."""
    own_pitch = pitch * 2**octaves
    spacing = np.maximum(own_pitch, pitch)
    moved = _ramp(12 * np.abs(octaves), *MOVED_SEMITONES)[:, None]

    envelope = _smooth(target, own_pitch) - _smooth(_mel_of(source), spacing)
    # The old fundamental's energy must not end up as rumble under a raised one.
    rumble = 0.9 * moved * (1 - _ramp(FFT_HZ / pitch[:, None], 0.5, 0.8))
    samples = _istft(source * AUDIBLE * (1 - rumble) * _minimum_phase(envelope @ _bands_to_bins()))

    # Frames overlap and blur each other, so measure what came out and correct the difference.
    width = 1.5 * spacing  # any narrower, and corrections drift toward the old harmonics
    outline = _smooth(target, width)
    for _ in range(CORRECTIONS):
        spectra = _stft(samples)
        reached = _mel_of(spectra)
        miss = (1 - moved) * np.log(target / reached) + moved * (outline - _smooth(reached, width))
        samples = _istft(spectra * (np.exp(np.minimum(miss, MAX_BOOST)) @ _bands_to_bins()))
    return samples


def _smooth(mel: Array, width: Array) -> Array:
    """Log magnitudes with power averaged over `width` Hz, which levels harmonics that far apart."""
    borders = (EDGE_HZ[1:] + EDGE_HZ[:-1]) / 2
    middle = np.maximum(BAND_HZ, width[:, None])  # below the first harmonic, its level is held
    half = np.maximum(width[:, None], np.diff(borders)) / 2
    low, high = (np.clip(middle + side * half, borders[0], borders[-1]) for side in (-1, 1))
    # Summed from the top, where the power is least, so that quiet bands keep their precision.
    above = np.cumsum((mel**2 * np.diff(borders))[:, ::-1], axis=1)[:, ::-1]

    def power_above(hertz: Array) -> Array:
        band = np.searchsorted(borders[1:-1], hertz)
        unwanted = np.take_along_axis(mel, band, 1) ** 2 * (hertz - borders[band])
        return np.take_along_axis(above, band, 1) - unwanted

    power = (power_above(low) - power_above(high)) / (high - low)
    return 0.5 * np.log(np.maximum(power, QUIETEST**2))


def _minimum_phase(log_gain: Array) -> Array:
    """The filter of that gain that rings as a vocal tract does: after each pulse, not before."""
    cepstrum = np.fft.irfft(log_gain)
    cepstrum[:, 1 : FFT_SIZE // 2] *= 2
    cepstrum[:, FFT_SIZE // 2 + 1 :] = 0
    return np.exp(np.fft.rfft(cepstrum))


@cache
def _bands_to_bins() -> Array:
    return np.stack([np.interp(FFT_HZ, BAND_HZ, row) for row in np.eye(len(BAND_HZ))])


def _ramp(x: Array, low: float, high: float) -> Array:
    return np.clip((x - low) / (high - low), 0, 1)


def _mel_of(spectra: Array) -> Array:
    return np.abs(spectra) @ filterbank(OPENVPI) + QUIETEST


def _stft(samples: Array) -> Array:
    frames, _ = frame(np.pad(samples, OVERHANG), FFT_SIZE, HOP)
    return np.fft.rfft(frames * hann(FFT_SIZE))


def _istft(spectra: Array) -> Array:
    frames, window = np.fft.irfft(spectra), hann(FFT_SIZE)
    end = OVERHANG + len(frames) * HOP
    weights = overlap_add(np.broadcast_to(window**2, frames.shape), HOP, end)
    return overlap_add(frames * window, HOP, end)[OVERHANG:] / weights[OVERHANG:]
