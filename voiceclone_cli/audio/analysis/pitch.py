"""The pitch of a recording, as SwiftF0 hears it."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from voiceclone_cli.audio.analysis.clicks import without_clicks
from voiceclone_cli.audio.analysis.hum import without_hum
from voiceclone_cli.audio.features.speech import speech_mask
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import current_threads, using_threads

if TYPE_CHECKING:
    from swift_f0 import SwiftF0

RATE = 16_000
LOWEST_HZ, HIGHEST_HZ = 46.875, 2093.75  # SwiftF0's range
VOICED_CONFIDENCE = 0.5  # SwiftF0 is calibrated to this
LEAST_VOICED_SHARE = 0.1  # of what is not silence; noise has stray voiced frames
PEAK = 0.5  # it takes anything faint for silence, so every recording is brought to one level


@dataclass(frozen=True, eq=False)
class PitchTrack:
    times: Array  # seconds, 16 ms apart
    hertz: Array  # 0 where unvoiced


def track_pitch(sound: Sound, threads: int | None = None) -> PitchTrack:
    sound = without_hum(sound.at(RATE))
    if not len(sound.samples):
        return PitchTrack(np.zeros(1), np.zeros(1))
    track = _track(sound.samples, threads)
    if (quieter := without_clicks(sound)) is sound:
        return track
    # What was muted may have been a short note, so there the first track stands.
    hertz = _track(quieter.samples, threads).hertz
    is_muted = quieter.samples.take((track.times * RATE).astype(int), mode="clip") == 0
    return PitchTrack(track.times, np.where(is_muted, track.hertz, hertz))


def _track(samples: Array, threads: int | None) -> PitchTrack:
    peak = np.abs(samples).max()
    with using_threads(threads):
        found = _detector(current_threads()).detect(PEAK * samples / (peak or 1), RATE)
    voiced = found.confidence >= VOICED_CONFIDENCE
    return PitchTrack(found.timestamps, np.where(voiced, found.pitch_hz, 0))


def median_pitch(sound: Sound, threads: int | None = None) -> float | None:
    """In hertz, over the voiced frames. None if they are too few to be a voice."""
    hertz = track_pitch(sound, threads).hertz
    audible = speech_mask(sound.samples, sound.rate).mean() if hertz.any() else 1
    if np.mean(hertz > 0) < LEAST_VOICED_SHARE * audible:
        return None
    return float(np.median(hertz[hertz > 0]))


@cache
def _detector(threads: int) -> "SwiftF0":
    from swift_f0 import SwiftF0

    return SwiftF0(threads, spin=False)  # idle threads that spin would starve NumPy's
