"""The f0 to resynthesise a recording from. SwiftF0 finds it, and the harmonics make it exact."""

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from voiceclone_cli.audio.analysis.hum import without_hum
from voiceclone_cli.audio.analysis.pitch import HIGHEST_HZ, LOWEST_HZ, RATE, track_pitch
from voiceclone_cli.audio.features.f0 import f0_at, runs
from voiceclone_cli.audio.features.instantaneous import refine_pitch, sharpened
from voiceclone_cli.audio.notes import note_name, to_semitones
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.remedies import give
from voiceclone_cli.base.types import Array

TRACKED_RANGE = f"Pitch is tracked from {LOWEST_HZ:.0f} to {int(HIGHEST_HZ)} Hz, G1 to C7."
HIGHEST_USUAL_HZ = 1100  # where the tracker that NSF models are trained with stops
SHORTEST_HIGH_NOTE = 0.08  # seconds
LEAST_OVERTONES = 10 ** (-30 / 10)  # a whistle is nearly a sine
VOICED_PERIODICITY = 0.4
MOST_FRAMES_ADDED = 8  # at each end of a voiced stretch
SHORTEST_MISSED_NOTE = 0.25  # seconds
OTHER_SPEEDS = (2.5, 0.4)  # played at these, notes from 19 Hz to 5 kHz come into the range


def track_melody(sound: Sound, times: Array, threads: int | None = None) -> Array:
    """Hz at each of `times`, and 0 where unvoiced."""
    sound = sound.at(RATE)
    track, sound = track_pitch(sound, threads), without_hum(sound)
    f0 = f0_at(times, track.times, track.hertz)
    voiced, overtones = f0 > 0, np.zeros(len(f0))
    f0[voiced], _, overtones[voiced] = refine_pitch(sound.samples, times[voiced], f0[voiced])
    f0[_whistles(f0, overtones, times)] = 0
    return sharpened(_extended(f0, sound.samples, times), times)


def warn_of_notes_out_of_range(
    sound: Sound, times: Array, f0: Array, label: str, threads: int | None
) -> None:
    """Warn of the first note that is too low or too high to track, where `f0` is unvoiced."""
    sound = sound.at(RATE)
    for gap in _loud_gaps(sound.samples, times, f0):
        start, stop = times[gap][[0, -1]]
        samples = sound.samples[round(start * RATE) : round(stop * RATE)]
        for speed in OTHER_SPEEDS:
            track = track_pitch(Sound(samples, round(RATE * speed)), threads)
            hertz = track.hertz / speed
            outside = (hertz > 0) & ((hertz < LOWEST_HZ) | (hertz > HIGHEST_HZ))
            for run in runs(outside):
                if speed * np.ptp(track.times[run]) < 0.6 * SHORTEST_MISSED_NOTE:
                    continue
                pitch = np.median(hertz[run], keepdims=True)
                notify(
                    "poor input",
                    f"{label} has a note at {start + speed * track.times[run.start]:.1f} s, near"
                    f" {pitch[0]:.0f} Hz ({note_name(round(to_semitones(pitch)[0]))}), that will"
                    f" come out as noise. {TRACKED_RANGE}",
                    give("f0", to="supply its pitch"),
                )
                return


def _whistles(f0: Array, overtones: Array, times: Array) -> Array:
    """The frames whose pitch is that of a whistled "s".

    It lies far above the voice. A sung note may be as high, but it lasts and has overtones.
    """
    usual = np.median(f0[f0 > 0]) if f0.any() else 0
    whistled = f0 > max(HIGHEST_USUAL_HZ, 3 * usual)
    # A note's vibrato may cross the line many times, so all that is near the line counts as one.
    for run in runs(f0 > 0.8 * max(HIGHEST_USUAL_HZ, 3 * usual)):
        if np.ptp(times[run]) >= SHORTEST_HIGH_NOTE and np.median(overtones[run]) > LEAST_OVERTONES:
            whistled[run] = False
    return whistled


def _extended(f0: Array, samples: Array, times: Array) -> Array:
    """`f0` continued into the weak ends of vowels, which SwiftF0 marks as unvoiced."""
    f0, untried = f0.copy(), f0 == 0
    for _ in range(MOST_FRAMES_ADDED):
        padded = np.pad(f0, 1)
        beside = np.where(padded[:-2] > 0, padded[:-2], padded[2:])
        ends = untried & (beside > 0)
        hertz, periodicity, _ = refine_pitch(samples, times[ends], beside[ends])
        is_voiced = (periodicity > VOICED_PERIODICITY) & (hertz > LOWEST_HZ) & (hertz < HIGHEST_HZ)
        f0[ends], untried[ends] = np.where(is_voiced, hertz, 0), False
    return f0


def _loud_gaps(samples: Array, times: Array, f0: Array) -> list[slice]:
    """Stretches as long as a note, within 20 dB of the loud frames, with little or no pitch."""
    starts = (times * RATE).astype(int).clip(max=len(samples) - 1)
    peaks = np.maximum.reduceat(np.abs(samples), starts)
    peaks = maximum_filter1d(peaks, 5)  # a period of the lowest notes spans frames
    is_loud = peaks > 0.1 * np.percentile(peaks, 95)
    is_patchy = uniform_filter1d((f0 == 0).astype(float), 9) > 0.3
    gaps = runs(is_loud & is_patchy)
    return [gap for gap in gaps if np.ptp(times[gap]) >= SHORTEST_MISSED_NOTE]
