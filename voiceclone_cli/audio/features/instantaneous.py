"""Refining a pitch estimate from the instantaneous frequencies of its harmonics."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceclone_cli.audio.features.envelope import read_rows
from voiceclone_cli.audio.features.fbank import RATE
from voiceclone_cli.audio.features.fourier import irfft, rfft
from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import spans, spread

PERIODS = 4  # in a window
SHORTEST_WINDOW, LONGEST_WINDOW = 400, 1024  # samples
HARMONICS = (3, 8)  # in each pass; the low ones find the pitch, and the higher ones sharpen it
LARGEST_STEP = 2 ** (1 / 12)  # in one pass
_BIN_HZ = np.fft.rfftfreq(LONGEST_WINDOW, 1 / RATE)
_BLOCK_FRAMES = 256


class Refined(NamedTuple):
    hertz: Array
    periodicity: Array  # the correlation after one period: near 1 in a vowel, and 0 in noise
    overtones: Array  # the power of the harmonics above the first, as a share of the first's


def refine_pitch(samples: Array, times: Array, hertz: Array) -> Refined:
    """The pitch of 16 kHz `samples` at `times`, given an estimate `hertz` within a semitone."""
    found = np.empty((3, len(times)))

    def refine(block: slice) -> None:
        # The first pass may lower the pitch, and so lengthen the window.
        size = 2 * math.ceil(_window_length(hertz[block].min() / LARGEST_STEP) / 2)
        frames = frames_at(samples, times[block], size)
        found[:, block] = _refine(frames, hertz[block, None])

    spread(refine, spans(len(times), _BLOCK_FRAMES))
    return Refined(*found)


def frames_at(samples: Array, times: Array, size: int) -> Array:
    """[times, size]: the 16 kHz `samples` around each time. The first and last are repeated."""
    starts = np.rint(times * RATE).astype(int) - size // 2
    if len(starts) and 0 <= starts.min() <= starts.max() <= len(samples) - size:  # much quicker
        return sliding_window_view(samples, size)[starts]
    return samples.take(starts[:, None] + np.arange(size), mode="clip")


def sharpened(f0: Array, times: Array) -> Array:
    """`f0` with the vibrato restored that the analysis window flattened, to second order."""
    inner = 1 + np.flatnonzero((f0[:-2] > 0) & (f0[1:-1] > 0) & (f0[2:] > 0))
    hertz, step = f0[inner], RATE * (times[inner] - times[inner - 1])
    bend = np.clip(f0[inner - 1] - 2 * hertz + f0[inner + 1], -hertz / 100, hertz / 100)
    variance = (1 / 12 - 1 / (2 * np.pi**2)) * (_window_length(hertz) / step) ** 2  # Hann's
    f0 = f0.copy()
    f0[inner] -= variance / 2 * bend
    return f0


def _window_length(pitch: Array) -> Array:
    return np.clip(PERIODS * RATE / pitch, SHORTEST_WINDOW, LONGEST_WINDOW)


def _refine(frames: Array, pitch: Array) -> Refined:
    offsets = np.arange(frames.shape[1], dtype=np.float32) - frames.shape[1] // 2
    for count in HARMONICS:
        length = _window_length(pitch)
        angle = np.clip((2 * np.pi / length).astype(np.float32) * offsets, -np.pi, np.pi)
        spectrum = rfft(frames * (1 + np.cos(angle)), LONGEST_WINDOW)
        by_slope = rfft(frames * np.sin(angle), LONGEST_WINDOW)  # the Hann window's derivative

        numbers = np.arange(1, count + 1)
        bins = np.minimum(np.rint(pitch * numbers / _BIN_HZ[1]).astype(int), len(_BIN_HZ) - 1)
        peaks, slopes = (np.take_along_axis(x, bins, 1) for x in (spectrum, by_slope))
        levels = np.abs(peaks, dtype=np.float64) + 1e-12
        partials = _BIN_HZ[bins] + RATE / length * (slopes * peaks.conj()).imag / levels**2
        weights = levels * numbers * (bins < len(_BIN_HZ) - 1)
        mean = np.average(partials / numbers, axis=1, weights=weights, keepdims=True)
        pitch = np.clip(mean, pitch / LARGEST_STEP, pitch * LARGEST_STEP)

    correlation = irfft(np.abs(spectrum) ** 2 * (0.6 * pitch < _BIN_HZ))  # without rumble
    repeat = read_rows(correlation, RATE / pitch) / (correlation[:, :1] + 1e-20)
    lag = 2 * np.pi * RATE / pitch / length
    of_window = (1 - lag / (2 * np.pi)) * (2 + np.cos(lag)) / 3 + np.sin(lag) / (2 * np.pi)
    overtones = (levels[:, 1:] ** 2).sum(axis=1) / levels[:, 0] ** 2
    return Refined(pitch[:, 0], (repeat / of_window)[:, 0], overtones)
