"""How fast someone speaks, from 16 kHz samples: syllables, and the time spent saying them."""

import numpy as np

from voiceclone_cli.audio.analysis.pitch import track_pitch
from voiceclone_cli.audio.features.fbank import FFT_SIZE, FRAME, HOP, RATE
from voiceclone_cli.audio.features.frames import frame, power_spectrum
from voiceclone_cli.audio.features.speech import widened
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array

FRAME_SECONDS = HOP / RATE
SPEECH_HZ = (190, 7000)  # above hum and rumble
SPEECH_RANGE_DB = 28  # how far under the loud frames a frame is still speech
PAUSE_FRAMES = 19  # a shorter silence is the closure of a stop
CONSONANT_FRAMES = 45  # a sound further than this from a voiced one is a breath or a noise

VOWEL_HZ = (280, 2500)
SMOOTHING_FRAMES = 1.1  # a Gaussian's standard deviation
PROMINENCE_DB = (1, 3)  # from no syllable to a whole one

# Fast speech merges peaks and slow speech splits them, so their rate varies less than the true
# one. These undo that; they were fitted to synthetic and read English at 0.8 to 1.2 x speed.
PIVOT_RATE = 4.5  # peaks a second
SYLLABLES_PER_PEAK = 1.11  # at that rate
STRETCH = 0.34


def speaking_seconds(x: Array) -> float:
    """Without pauses, breaths and the silence at each end. 0 if nothing is voiced."""
    _, _, speaking = _analyse(x)
    return float(speaking.sum() * FRAME_SECONDS)


def syllable_rate(x: Array) -> float | None:
    """For each second of speaking, by the voiced peaks of loudness. None if nothing is voiced."""
    spectra, voiced, speaking = _analyse(x)
    if not speaking.any():
        return None
    bell = np.exp(-0.5 * (np.arange(-4, 5) / SMOOTHING_FRAMES) ** 2)
    power = np.convolve(np.pad(_band(spectra, VOWEL_HZ), 4, "symmetric"), bell, "valid")
    peaks, prominences = find_peaks(10 * np.log10(power + 1e-10 * power.max()))
    is_vowel = (speaking & widened(voiced, 2))[peaks]
    count = np.interp(prominences[is_vowel], PROMINENCE_DB, (0, 1)).sum()
    rate = count / (speaking.sum() * FRAME_SECONDS)
    return float(rate * SYLLABLES_PER_PEAK * (rate / PIVOT_RATE) ** STRETCH) or None


def find_peaks(y: Array) -> tuple[Array, Array]:
    """Their places and prominences. Importing SciPy's would take a tenth of the start-up time."""

    def dip(side: Array) -> float:
        """How far it falls from its first value before it rises above that."""
        return side[0] - side[: np.argmax(side > side[0]) or None].min()

    peaks = np.flatnonzero((y[1:-1] > y[:-2]) & (y[1:-1] >= y[2:])) + 1
    return peaks, np.array([min(dip(y[peak:]), dip(y[peak::-1])) for peak in peaks])


def _analyse(x: Array) -> tuple[Array, Array, Array]:
    """Each frame's power spectrum, whether it is voiced, and whether it is speech."""
    # The padding gives a vowel at either end a peak, and any input at least one frame.
    padded = np.pad(x, FRAME)
    frames, _ = frame(padded, FRAME, HOP)
    spectra, _ = power_spectrum(frames * np.hanning(FRAME), FFT_SIZE)
    track = track_pitch(Sound(x, RATE))
    times = (HOP * np.arange(len(frames)) - FRAME / 2) / RATE
    voiced = np.interp(times, track.times, track.hertz > 0) > 0.5
    return spectra, voiced, _speaking(_band(spectra, SPEECH_HZ), voiced)


def _speaking(power: Array, voiced: Array) -> Array:
    if not power[voiced].any():
        return np.zeros(len(power), bool)
    # Neither level may depend on how much silence there is.
    loud, floor = np.percentile(power[voiced], 90), np.percentile(power[power > 0], 5)
    audible = power > max(loud * 10 ** (-SPEECH_RANGE_DB / 10), min(2 * floor, loud / 10))
    reach = PAUSE_FRAMES // 2
    closed = ~widened(~widened(np.pad(audible, reach), reach), reach)[reach:-reach]
    phrase = np.cumsum(~closed)  # constant within each run of sound
    has_voice = np.isin(phrase, phrase[voiced & audible])
    return closed & has_voice & widened(voiced, CONSONANT_FRAMES)


def _band(spectra: Array, hertz: tuple[int, int]) -> Array:
    low, high = (round(edge * FFT_SIZE / RATE) for edge in hertz)
    return spectra[:, low:high].sum(axis=1)
