"""Mains hum, which a pitch tracker would follow in place of the voice."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceclone_cli.audio.features.fourier import irfft, rfft
from voiceclone_cli.audio.features.frames import frame, overlap_add
from voiceclone_cli.audio.features.mel import hann
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import spread

MAINS_HZ = np.add.outer([50, 60], np.linspace(-0.6, 0.6, 241)).ravel()
SECTION_SECONDS = 8  # each is judged alone, since hum drifts, and joined clips differ
WINDOW_SECONDS = 0.5  # a voice does not hold its harmonics still for so long
STEADY_PERCENTILE = 20  # over time, of each frequency's magnitude
PROMINENCE = 3  # of a line's magnitude over the spectrum around it
MARGIN = 3  # the over-subtraction factor, on the steady magnitude
_HARMONICS = np.arange(1, 41)
_BIN_HZ = 0.5
_LINE_HZ = 14  # the width of a line, with the window's first side lobes


def without_hum(sound: Sound) -> Sound:
    """`sound` less its hum, or the same object if it has none. A lone steady tone is not hum."""
    if sound.seconds < 1.5 * WINDOW_SECONDS:
        return sound
    sections = np.array_split(sound.samples, max(round(sound.seconds / SECTION_SECONDS), 1))
    cleaned = spread(lambda section: _cleaned(section, sound.rate), sections)
    if all(after is before for after, before in zip(cleaned, sections, strict=True)):
        return sound
    return Sound(np.concatenate(cleaned), sound.rate)


def _cleaned(samples: Array, rate: int) -> Array:
    size = 4 * round(WINDOW_SECONDS * rate / 4)
    window, hop, fft_size = hann(size).astype(np.float32), size // 4, round(rate / _BIN_HZ)

    def spectra_of(x: Array) -> Array:
        return rfft(frame(x, size, hop)[0] * window, fft_size)

    magnitudes = np.abs(spectra_of(samples))
    if not (mains := _mains_frequency(magnitudes)) or not _rises_and_falls(samples, rate):
        return samples
    steady = np.percentile(magnitudes, STEADY_PERCENTILE, axis=0)
    hertz = _BIN_HZ * np.arange(len(steady))
    is_line = np.abs(hertz - mains * np.maximum(np.rint(hertz / mains), 1)) < _LINE_HZ / 2
    hum = MARGIN * is_line * _neighbours(steady, 3).max(axis=1)

    # Whole periods are repeated at each end, so that the hum runs on there without a break.
    pad = round(np.ceil(mains * size / rate) / mains * rate)
    padded = np.concatenate([samples[:pad], samples, samples[-pad:]])
    spectra = spectra_of(padded)
    spectra *= np.maximum(1 - hum / (np.abs(spectra) + 1e-20), 0)
    frames = irfft(spectra, fft_size)[:, :size] * window * (hop / (window @ window))
    return overlap_add(frames, hop, len(padded))[pad:-pad]


def _neighbours(spectrum: Array, count: int) -> Array:
    """[bins, count]: that odd number of bins around each."""
    return sliding_window_view(np.pad(spectrum, count // 2, "symmetric"), count)


def _mains_frequency(magnitudes: Array) -> float | None:
    """The mains frequency in Hz, if the spectra [frames, bins] have lines at its harmonics."""
    bins = round((_HARMONICS[-1] + 1) * MAINS_HZ.max() / _BIN_HZ)
    steady = np.percentile(magnitudes[:, :bins], STEADY_PERCENTILE, axis=0)
    floor = 1e-3 * steady.max() + 1e-20
    around = np.median(_neighbours(steady, round(50 / _BIN_HZ) | 1), axis=1) + floor
    lines = np.outer(MAINS_HZ, _HARMONICS) / _BIN_HZ
    prominence = np.interp(lines, np.arange(len(steady)), steady / around)
    best = np.log(np.maximum(prominence, PROMINENCE / 2)).sum(axis=1).argmax()
    found = _HARMONICS[prominence[best] > PROMINENCE]
    # A rectifier hums at twice the mains. Lines further apart than that are a held note's.
    is_hum = len(found) and np.gcd.reduce(found) <= 2 and (len(found) > 3 or found[0] <= 2)
    return float(MAINS_HZ[best]) if is_hum else None


def _rises_and_falls(samples: Array, rate: int) -> bool:
    """Whether the level varies by 2 dB. Frames of 0.1 s hold whole periods of 50 and 60 Hz."""
    power = frame(samples, rate // 10, rate // 10)[0].var(axis=1)
    quiet, loud = np.percentile(power, [STEADY_PERCENTILE, 95])
    return bool(loud > 1.6 * quiet)
