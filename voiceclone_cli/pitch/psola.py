"""Shifting a voice's pitch by pitch-synchronous overlap-add (Moulines and Charpentier, 1990).

The voice is cut into grains of two periods, one around each glottal pulse, and these are laid
closer together or further apart. A grain is not resampled, so the formants stay where they are.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceclone_cli.audio.features.f0 import fill_unvoiced, runs
from voiceclone_cli.audio.features.fourier import fast_length, irfft, rfft, smoothed
from voiceclone_cli.audio.features.speech import widened
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import spread

MARK_SMOOTHING = 0.025  # seconds
MARK_DELAY = 0.12  # periods after a pulse's peak, so that a grain holds the formants' ringing
WIDENING = 0.4  # how far, from 0 to 1, a lowered grain grows toward its new period
WIDEST_GRAIN = 1.4  # new periods each way. With more, a raised grain would cancel its neighbours.
_HIGH_PASS = np.append(1, -0.2 * 0.8 ** np.arange(24)).astype(np.float32)  # 570 Hz at 16 kHz
_TICK = 16  # samples. The phase is kept at this step, which is 1 ms at 16 kHz.
_BLOCK_TICKS = 4096


class Grains(NamedTuple):
    """Each field is [grains], in seconds."""

    target: Array  # where its mark goes, in rising order
    source: Array  # where its mark is in the take
    before: Array  # how far it reaches from its mark
    after: Array

    def render(self, take: Array, rate: int, span: slice) -> Array:
        """Those samples of the shifted `take` [samples, channels], without any offset."""
        first, last = np.searchsorted(self.target, [span.start / rate, span.stop / rate])
        target, source, before, after = (rate * x[max(first - 3, 0) : last + 3, None] for x in self)
        reach = int(before.max()) + 2
        size = fast_length(reach + int(after.max()) + 4)
        offsets = np.arange(size) - reach

        distance = offsets.astype(np.float32) - (source % 1).astype(np.float32)
        width = np.where(distance < 0, before.astype(np.float32), after.astype(np.float32))
        window = 0.5 + 0.5 * np.cos(np.pi * np.clip(distance / width, -1, 1))
        cuts = np.floor(source[:, 0]).astype(int) - reach
        stretch = take.take(np.arange(cuts[0], cuts[-1] + size), axis=0, mode="clip")
        frames = sliding_window_view(stretch, size, axis=0).mT[cuts - cuts[0]]
        # Each grain is given a mean of 0, or together they would add an offset.
        means = window[:, None] @ frames / window.sum(axis=1)[:, None, None]
        grains = (frames - means) * window[..., None]

        # Rounding a mark to a whole sample would add jitter, so the fraction is a turn of phase.
        radians = np.fft.rfftfreq(size, 0.5 / np.pi).astype(np.float32)  # a sample, in each bin
        angles = (source % 1 - target % 1).astype(np.float32) * radians
        delay = (np.cos(angles) + 1j * np.sin(angles))[..., None]
        grains = irfft(rfft(grains, axis=1) * delay, size, axis=1)

        starts = np.floor(target[:, 0]).astype(int) - reach
        origin = min(starts[0], span.start)
        total = np.zeros((max(starts[-1] + size, span.stop) - origin, take.shape[1]), np.float32)
        for start, grain in zip((starts - origin).tolist(), grains, strict=True):
            total[start : start + size] += grain
        return total[span.start - origin : span.stop - origin]


def plan_grains(sound: Sound, times: Array, f0: Array, moves: Array, changed: Array) -> Grains:
    """The grains that shift `sound` by `moves` semitones in the frames that are `changed`.

    The other arrays are [frames]. Outside those frames every grain stays in its place, so that the
    result joins the take in phase.
    """
    marks = pitch_marks(sound, times, f0)
    periods = np.diff(marks)
    middles = marks[:-1] + periods / 2
    semitones = np.interp(middles, times, moves * changed)
    cycles = 2 ** (semitones / 12)  # of the new pitch, in each period of the old

    # A stretch must come to a whole number of cycles. The difference goes where it is heard
    # least: into a rest, or else into the transitions at which the pitch is moving anyway.
    is_rest = np.interp(middles, times, f0 > 0, left=0, right=0) == 0
    for run in runs(widened(np.interp(middles, times, changed) > 0, 1)):
        slope = np.abs(np.gradient(np.pad(semitones[run], 1)))[1:-1]
        leeway = cycles[run] * (1e-3 + slope / (slope.sum() or 1) + 100 * is_rest[run])
        total = cycles[run].sum()
        cycles[run] += (max(round(total), 1) - total) * leeway / leeway.sum()

    phase = np.append(0, np.cumsum(cycles))
    positions = np.interp(np.arange(round(phase[-1]) + 1), phase, np.arange(len(marks)))
    nearest = np.rint(positions).astype(int)
    ratios = 2 ** (semitones / 12)
    widths = periods * np.minimum(np.maximum(ratios**-WIDENING, 1), WIDEST_GRAIN / ratios)
    widths = np.pad(widths, 1, "edge")
    targets = np.interp(positions, np.arange(len(marks)), marks)
    return Grains(targets, marks[nearest], widths[nearest], widths[nearest + 1])


def pitch_marks(sound: Sound, times: Array, f0: Array) -> Array:
    """The time of each glottal pulse in 16 kHz audio. They run on through rests and past the ends.

    Integrating `f0` gives a phase, but not where in the cycle the pulse lies. That is the phase of
    the formants' power, which swells once a cycle.
    """
    tick, margin = _TICK / sound.rate, 200
    count = len(sound.samples) // _TICK
    clock = (np.arange(-margin, count + margin) + 0.5) * tick
    hertz = np.interp(clock, times, fill_unvoiced(f0))
    phase = (np.cumsum(hertz) - hertz / 2) * tick

    swell = np.zeros(len(clock), np.complex64)
    within = ((np.arange(_TICK) + 0.5) / _TICK - 0.5) * tick

    def measure(first: int) -> None:
        stop = min(first + _BLOCK_TICKS, count)
        ticks = slice(margin + first, margin + stop)
        samples = sound.samples[first * _TICK : stop * _TICK]
        power = np.convolve(samples, _HIGH_PASS)[: len(samples)].reshape(-1, _TICK) ** 2
        cycles = phase[ticks, None] % 1 + hertz[ticks, None] * within
        angles = 2 * np.pi * cycles.astype(np.float32)
        swell[ticks] = np.vecdot(power, np.cos(angles)) - 1j * np.vecdot(power, np.sin(angles))

    spread(measure, range(0, count, _BLOCK_TICKS))

    sigma = MARK_SMOOTHING / tick
    swell = smoothed(swell * (np.interp(clock, times, f0 > 0) > 0.5), sigma)
    # Where the swell is faint its phase can flip, so the phase is smoothed too.
    lead = smoothed(np.unwrap(np.angle(swell).astype(float)), sigma)
    phase += lead / (2 * np.pi) - MARK_DELAY
    return np.interp(np.arange(np.ceil(phase[0]), phase[-1]), phase, clock)
