"""The f0 of a voice, exact enough to resynthesise or to retune it.

Three trackers take turns, the cheapest first, and each gets only what the last one left:
autocorrelation for clear notes, SwiftF0 for the doubtful ones, and SwiftF0 at other speeds for
those beyond its range. The frequencies of the harmonics then make each estimate exact.
"""

import numpy as np

from voiceclone_cli.audio.analysis.hum import SECTION_SECONDS, without_hum
from voiceclone_cli.audio.analysis.pitch import HIGHEST_HZ, LOWEST_HZ, RATE, track_pitch
from voiceclone_cli.audio.features.autocorrelation import estimate_pitch
from voiceclone_cli.audio.features.f0 import f0_at, runs
from voiceclone_cli.audio.features.instantaneous import refine_pitch, sharpened
from voiceclone_cli.audio.features.speech import widened
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import spread, using_threads

TRACKED_RANGE = "Pitch is tracked from 20 to 5000 Hz."
FASTER, SLOWER = 2.5, 0.4  # at these speeds, notes from 19 Hz to 5 kHz come into SwiftF0's range
EDGE = 1.15  # within this factor of its limits, SwiftF0 is unreliable

LOUD, AUDIBLE, FAINT = 10 ** (np.array([-20, -30, -45]) / 10)  # power, against the loudest notes
SHORTEST_CLEAR_NOTE = 0.08  # seconds
LARGEST_CLEAR_STEP = 1.5  # semitones from one frame to the next
DOUBTFUL_PERIODICITY = 0.4  # breath and most consonants have less
SHORTEST_DOUBT, SHORTEST_MISSED_NOTE = 0.03, 0.25  # seconds
CONTEXT_FRAMES = 8  # that SwiftF0 hears on each side of a doubtful stretch

HIGHEST_USUAL_HZ = 1100  # where the tracker that NSF models are trained with stops
SHORTEST_HIGH_NOTE = 0.08  # seconds
LEAST_OVERTONES = 10 ** (-30 / 10)  # a whistle is nearly a sine
LEAST_OVERTONES_IF_HELD = 10 ** (-50 / 10)  # so is a soprano's top note, but it lasts
VOICED_PERIODICITY = 0.4
MOST_FRAMES_ADDED = 8  # at each end of a voiced stretch
LONGEST_DROPOUT = 2  # frames


def track_melody(sound: Sound, times: Array, threads: int | None = None) -> Array:
    """Hz at each of `times`, which are about 10 ms apart, and 0 where unvoiced."""
    with using_threads(threads):
        samples = _without_audible_hum(sound.at(RATE).samples)
        rough, periodicity, power = estimate_pitch(samples, times)
        level = power / np.percentile(power[rough > 0] if rough.any() else power, 90)

        f0 = _clear_notes(rough * (level > AUDIBLE), times)
        f0[f0 > 0] = refine_pitch(samples, times[f0 > 0], f0[f0 > 0]).hertz
        f0 = _extended(f0, samples, times, f0 > 0)

        # A note that is too low for the autocorrelation shows only by being loud.
        may_be_voiced = (periodicity > DOUBTFUL_PERIODICITY) & (level > FAINT) | (level > LOUD)
        is_doubtful = _lasting(may_be_voiced & (f0 == 0), times, SHORTEST_DOUBT)
        found, overtones = _by_swift_f0(samples, times, widened(is_doubtful, CONTEXT_FRAMES))
        f0 = _extended(np.where(f0 > 0, f0, found), samples, times, (f0 == 0) & (found > 0))

        # A note beyond SwiftF0's range comes out unvoiced, or an octave nearer to that range.
        is_unvoiced, is_loud = widened(f0 == 0, 2), widened(level > LOUD, 1)
        for speed, is_suspect in ((FASTER, f0 < 2 * LOWEST_HZ), (SLOWER, f0 > HIGHEST_HZ / 2)):
            is_missed = _lasting((is_unvoiced | is_suspect) & is_loud, times, SHORTEST_MISSED_NOTE)
            found, its_overtones = _by_swift_f0(samples, times, is_missed, speed)
            is_beyond = (found > 0) & ((found < EDGE * LOWEST_HZ) | (found > HIGHEST_HZ / EDGE))
            is_beyond = _lasting(is_beyond, times, 0.6 * SHORTEST_MISSED_NOTE)
            f0[is_beyond], overtones[is_beyond] = found[is_beyond], its_overtones[is_beyond]
    f0[widened(_whistles(f0, overtones, times), 1)] = 0  # with the frames that lead to them
    return sharpened(_without_dropouts(f0), times)


def _without_audible_hum(samples: Array) -> Array:
    """Looking for hum is slow, so sections whose pauses are quiet are left as they are."""

    def cleaned(part: Array) -> Array:
        size = RATE // 10
        power = part[: len(part) // size * size].reshape(-1, size).var(axis=1)
        power = power[power > 0]  # an editor's silence says nothing of the room
        if not len(power) or np.percentile(power, 5) < AUDIBLE * np.percentile(power, 90):
            return part
        return without_hum(Sound(part, RATE)).samples

    sections = np.array_split(samples, max(round(len(samples) / RATE / SECTION_SECONDS), 1))
    return np.concatenate(spread(cleaned, sections))


def _clear_notes(hertz: Array, times: Array) -> Array:
    """`hertz` where it moves smoothly for as long as a short note, and 0 elsewhere."""
    steps = 12 * np.abs(np.diff(np.log2(hertz + 1e-9), prepend=np.nan))
    return hertz * _lasting((hertz > 0) & (steps < LARGEST_CLEAR_STEP), times, SHORTEST_CLEAR_NOTE)


def _by_swift_f0(samples: Array, times: Array, wanted: Array, speed: float = 1) -> Array:
    """[2, frames]: the pitch and `overtones` of the `wanted` frames, and 0 in the others.

    Their audio is joined, and played `speed` times as fast.
    """
    found = np.zeros((2, len(times)))
    if not wanted.any():
        return found
    edges = np.rint(RATE * (times[1:] + times[:-1]) / 2).astype(int)
    edges = np.concatenate([[0], edges, [len(samples)]])
    joined = np.concatenate([samples[edges[run.start] : edges[run.stop]] for run in runs(wanted)])
    cut_out = np.cumsum(np.diff(edges) * ~wanted) / RATE
    at = (times - cut_out)[wanted] / speed

    sound = Sound(joined, round(RATE * speed)).at(RATE)
    track = track_pitch(sound)
    rough = f0_at(at, track.times, track.hertz)
    hertz, _, overtones = refine_pitch(sound.samples, at[rough > 0], rough[rough > 0])
    found[:, np.flatnonzero(wanted)[rough > 0]] = hertz / speed, overtones
    return found


def _extended(f0: Array, samples: Array, times: Array, is_new: Array) -> Array:
    """`f0` with its new frames continued into the weak ends of vowels, which trackers drop."""
    f0, untried = f0.copy(), f0 == 0
    for _ in range(MOST_FRAMES_ADDED):
        padded = np.pad(f0 * is_new, 1)
        beside = np.where(padded[:-2] > 0, padded[:-2], padded[2:])
        is_new = untried & (beside > 0)
        hertz, periodicity, _ = refine_pitch(samples, times[is_new], beside[is_new])
        is_voiced = (periodicity > VOICED_PERIODICITY) & (hertz > LOWEST_HZ) & (hertz < HIGHEST_HZ)
        f0[is_new], untried[is_new] = np.where(is_voiced, hertz, 0), False
    return f0


def _whistles(f0: Array, overtones: Array, times: Array) -> Array:
    """The frames whose pitch is that of a whistled "s".

    It lies far above the voice. A sung note may be as high, but it lasts and has overtones.
    """
    usual = np.median(f0[f0 > 0]) if f0.any() else 0
    whistled = f0 > max(HIGHEST_USUAL_HZ, 3 * usual)
    # A note's vibrato may cross the line many times, so all that is near the line counts as one.
    for run in runs(f0 > 0.8 * max(HIGHEST_USUAL_HZ, 3 * usual)):
        seconds, measured = np.ptp(times[run]), overtones[run][overtones[run] > 0]
        least = LEAST_OVERTONES if seconds < SHORTEST_MISSED_NOTE else LEAST_OVERTONES_IF_HELD
        if seconds >= SHORTEST_HIGH_NOTE and 2 * np.sum(measured > least) >= len(measured):
            whistled[run] = False
    return whistled


def _without_dropouts(f0: Array) -> Array:
    """A fast glide can defeat every tracker for a frame or two. No consonant is so short."""
    for gap in runs(f0 == 0):
        if gap.start and gap.stop < len(f0) and gap.stop - gap.start <= LONGEST_DROPOUT:
            ends = f0[gap.start - 1], f0[gap.stop]
            f0[gap] = np.geomspace(*ends, gap.stop - gap.start + 2)[1:-1]
    return f0


def _lasting(mask: Array, times: Array, seconds: float) -> Array:
    """`mask` without its runs that are shorter than `seconds`."""
    kept = np.zeros_like(mask)
    for run in runs(mask):
        kept[run] = times[run.stop - 1] - times[run.start] >= seconds
    return kept
