"""The two sources, harmonics and noise. Each is set up once and then played under any envelope."""

import numpy as np
import scipy  # its modules load when they are first used

from voiceclone_cli.audio.features.envelope import envelope_at, harmonic_count, read_rows
from voiceclone_cli.audio.features.frames import frame, overlap_add
from voiceclone_cli.audio.features.mel import OPENVPI, hann
from voiceclone_cli.base.types import Array
from voiceclone_cli.vocoders.oscillator import frame_noise, running_phase

RATE, HOP = OPENVPI.sample_rate, OPENVPI.hop
PHASE_SMOOTHING = 2  # frames to each side
# The noise in a voiced frame, as a share of the envelope. The little at the bottom keeps the bands
# under a raised pitch from falling silent whenever the voice sounds.
BREATH_HZ, BREATH = (150, 350, 2000, 5000, 9000), (0.045, 0.005, 0.01, 0.15, 0.8)

_TABLE_SIZE = 2048  # samples in one period; enough for every harmonic of 20 Hz
_FADE = hann(2 * HOP).astype(np.float32)
_NOISE_HZ = np.fft.rfftfreq(2 * HOP, 1 / RATE)
_IN_MEL = np.interp(_NOISE_HZ, [0, OPENVPI.low_hz, 15_500, OPENVPI.high_hz], [0, 1, 1, 0])
_PHASE_HZ = np.linspace(0, RATE / 2, 257)


class Oscillator:
    """The phase of a whole f0 track, so that any stretch of it continues the one before."""

    def __init__(self, pitch: Array) -> None:
        self.pitch = pitch
        # A frame's f0 belongs to its middle, so the phase runs on half frames. A straight line
        # between middles would flatten vibrato, so the points between are cubic.
        padded = np.pad(np.log(pitch), (2, 1), "edge")
        between = np.convolve(padded, np.array([-1, 9, 9, -1]) / 16, "valid")
        self._half_frames = np.column_stack([np.exp(between), pitch]).ravel()

    def cycles(self, frames: slice) -> Array:
        halves = slice(2 * frames.start, 2 * frames.stop)
        return running_phase(self._half_frames, HOP // 2, RATE, halves, glide=True)[0]


def tied(cycles: Array, anchor: Array, block: int) -> Array:
    """The phase `cycles`, bent slightly so that it meets the phase `anchor` every `block` samples.

    It then depends on nothing before the block that it is in.
    """
    knots = np.append(np.arange(0, len(cycles) - 1, block), len(cycles) - 1)
    gaps = np.unwrap(cycles[knots] - anchor[knots], period=1)
    return cycles - np.interp(np.arange(len(cycles)), knots, gaps)


class Harmonics:
    """Wavetable synthesis: each frame is one period, and fades into the next frame's.

    Nothing but harmonics can come out, however far the envelope is from the one that was sung.
    """

    def __init__(self, pitch: Array, cycles: Array, voiced: Array, phase: Array) -> None:
        self._positions = _overlapping(cycles % 1 * _TABLE_SIZE)
        self.hertz = pitch[:, None] * np.arange(1, harmonic_count(pitch, OPENVPI) + 1)
        # At a level of 1, they have the spectral density of unit white noise.
        gains = np.sqrt(4 * pitch[:, None] / RATE * (1 - _breath(self.hertz) ** 2))
        gains *= voiced[:, None] * (self.hertz < OPENVPI.high_hz) * _TABLE_SIZE / 2
        self._spectra = gains * np.exp(1j * read_rows(phase, self.hertz / _PHASE_HZ[1]))

    def __call__(self, levels: Array) -> Array:
        count = min(levels.shape[1], self._spectra.shape[1])  # any more lie above the mel
        spectra = (levels[:, :count] * self._spectra[:, :count]).astype(np.complex64)
        tables = scipy.fft.irfft(np.pad(spectra, [(0, 0), (1, 0)]), _TABLE_SIZE)
        return _joined(read_rows(np.column_stack([tables, tables[:, 0]]), self._positions) * _FADE)


class Noise:
    """All of an unvoiced frame, and the breath in a voiced one. Levels are `spacing` Hz apart."""

    def __init__(self, seed: int, frames: slice, voiced: Array, spacing: Array) -> None:
        white = _overlapping(frame_noise(seed, frames, (HOP,)).ravel())
        below_pitch = np.minimum(_NOISE_HZ / spacing[:, None], 1) ** 2  # the envelope is flat there
        share = np.where(voiced[:, None], _breath(_NOISE_HZ) * below_pitch, 1) * _IN_MEL
        self._spectra = scipy.fft.rfft(white * np.sqrt(_FADE)) * share.astype(np.float32)
        self._spacing = spacing

    def __call__(self, levels: Array) -> Array:
        gains = envelope_at(_NOISE_HZ, levels.astype(np.float32), self._spacing)
        return _joined(scipy.fft.irfft(self._spectra * gains) * np.sqrt(_FADE))


def tract_phase(levels: Array, spacing: Array) -> Array:
    """The minimum phase of an envelope: it rings after each pulse, as a vocal tract does.

    A phase that moves is a change of pitch. So it is smoothed in time, and the low harmonics,
    which carry the pitch, are plain sines. Cosines would peak together, and clip sooner.
    """
    # Many recordings stop at 8 kHz, and that cliff is no resonance.
    gain = np.log(envelope_at(np.minimum(_PHASE_HZ, 7000), levels, spacing))
    taper = np.hanning(2 * PHASE_SMOOTHING + 3)[1:-1]
    cepstrum = scipy.fft.irfft(
        scipy.ndimage.convolve1d(gain, taper / taper.sum(), axis=0, mode="nearest")
    )
    causal = 2 * cepstrum[:, : len(_PHASE_HZ) - 1]
    share = np.interp(_PHASE_HZ, [1000, 2000], [0, 1])
    return share * scipy.fft.rfft(causal, cepstrum.shape[1]).imag - (1 - share) * np.pi / 2


def _breath(hertz: Array) -> Array:
    return np.interp(hertz, BREATH_HZ, BREATH)


def _overlapping(samples: Array) -> Array:
    """[frames, 2 hops], each around its frame's middle."""
    return frame(np.pad(samples, HOP // 2), 2 * HOP, HOP)[0]


def _joined(frames: Array) -> Array:
    return overlap_add(frames, HOP, HOP // 2 + HOP * len(frames))[HOP // 2 :]
