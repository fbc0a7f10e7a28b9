"""Sung vowels made by rule: harmonics under formants, with vibrato, jitter and breath."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

RATE = 44_100
FORMANTS_HZ = {
    "a": (750, 1200, 2650, 3400, 4400),
    "e": (480, 1900, 2550, 3450, 4400),
    "i": (310, 2250, 2950, 3600, 4500),
    "o": (480, 850, 2600, 3300, 4300),
    "u": (340, 750, 2450, 3300, 4300),
}
BANDWIDTHS_HZ = (90, 110, 150, 200, 250)
LOWEST_NOTES = {"bass": 43, "tenor": 52, "alto": 59, "soprano": 67}  # as MIDI numbers
NOTE_SECONDS = 0.5


def sing(vowel: str, voice: str, seed: int, notes: int = 6) -> Sound:
    """A random tune within a sixth, each note up to 40 cents out."""
    rng = np.random.default_rng(seed)
    tune = LOWEST_NOTES[voice] + rng.integers(0, 10, notes) + rng.uniform(-0.4, 0.4, notes)
    pitch = uniform_filter1d(np.repeat(tune, round(NOTE_SECONDS * RATE)), round(0.06 * RATE))
    seconds = np.arange(len(pitch)) / RATE
    pitch += rng.uniform(0.2, 0.6) * np.sin(2 * np.pi * rng.uniform(5, 6.5) * seconds)
    jitter = gaussian_filter1d(rng.standard_normal(len(pitch) // 100 + 1), 3)
    pitch += 0.04 * np.interp(
        np.arange(len(pitch)) / 100, range(len(jitter)), jitter / jitter.std()
    )

    hertz = 440 * 2 ** ((pitch - 69) / 12)
    turn = np.exp(2j * np.pi * np.cumsum(hertz) / RATE)
    voiced = np.zeros(len(hertz))
    for k in range(1, int(8000 / hertz.min())):
        voiced += (_tract(vowel, k * hertz) * turn**k).real / k
    white = np.fft.rfft(rng.standard_normal(len(hertz)))
    breath = np.fft.irfft(white * _tract(vowel, np.fft.rfftfreq(len(hertz), 1 / RATE)), len(hertz))
    samples = voiced / voiced.std() + breath / breath.std() * 10 ** (-rng.uniform(28, 40) / 20)
    samples *= np.clip(np.minimum(seconds, seconds[::-1]) / 0.04, 0, 1)
    samples = np.pad(0.5 * samples / np.abs(samples).max(), RATE // 10)
    return Sound(samples + 1e-4 * rng.standard_normal(len(samples)), RATE)


def _tract(vowel: str, hertz: Array) -> Array:
    response = np.ones(len(hertz), complex)
    for centre, width in zip(FORMANTS_HZ[vowel], BANDWIDTHS_HZ, strict=True):
        response *= centre**2 / (centre**2 - hertz**2 + 1j * width * hertz)
    return response
