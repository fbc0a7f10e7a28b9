"""Editing a recording: only what changes is made anew, from its waveform or by a vocoder."""

from collections.abc import Callable, Iterator
from functools import partial
from math import ceil, gcd
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.analysis.melody import TRACKED_RANGE
from voiceclone_cli.audio.features.f0 import runs
from voiceclone_cli.audio.features.mel import log_mel
from voiceclone_cli.audio.features.speech import widened
from voiceclone_cli.audio.io.f0_files import read_f0
from voiceclone_cli.audio.io.mel_files import Segment
from voiceclone_cli.audio.io.reading import read_channels
from voiceclone_cli.audio.notes import to_semitones
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.audio.tempo import change_tempo
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.types import Array
from voiceclone_cli.parallel.threads import using_threads
from voiceclone_cli.pitch.patching import Patch, patched
from voiceclone_cli.pitch.psola import plan_grains
from voiceclone_cli.pitch.take import read_take
from voiceclone_cli.vocoders.edits import check_stretch, retuned
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.options import VocodeOptions

WIDEST_WAVEFORM_SHIFT = 13  # semitones. The waveform wins at an octave, but no longer at 16.
SMALLEST_MOVE = 0.01  # semitones. Less is a table's rounding.
SHORTEST_STAY = 5  # frames. Between two stretches that move, fewer are moved with them.
VOICING_SLACK = 4  # frames by which two trackers may disagree on where a note begins or ends


class Retouched(NamedTuple):
    pieces: Iterator[Array]  # each [samples, channels]
    shape: tuple[int, ...]  # of them all, joined
    rate: int
    uses_waveform: bool
    uses_vocoder: bool
    before: Array  # the f0
    after: Array
    key: str | None


def retouch(vocoder: MelVocoder, options: VocodeOptions, from_waveform: bool) -> Retouched:
    """With `from_waveform`, the vocoder makes only what cannot be shifted as a waveform."""
    source, form = Path(options.source), vocoder.mel_format
    sound, narrowband, own = read_take(source, form, vocoder.threads)
    seconds, times = sound.seconds, form.times(len(own))
    check_stretch(seconds, options)
    given = _aligned(read_f0(Path(options.f0), len(own), form, own), own) if options.f0 else own
    if not given.any():
        notify(
            "poor input",
            f"{options.f0 or source} has no voiced frame, so there is no pitch to follow."
            f" {TRACKED_RANGE}",
        )
    f0, key = retuned(given, form.step, 0, options)

    moves = np.nan_to_num(to_semitones(f0) - to_semitones(own))
    is_revoiced = (f0 > 0) != (own > 0)
    changed = _closed((np.abs(moves) > SMALLEST_MOVE) | is_revoiced, own > 0)
    needs_vocoder = is_revoiced | (np.abs(moves) > WIDEST_WAVEFORM_SHIFT)
    if options.reshapes:
        changed[:] = needs_vocoder[:] = True
    by_vocoder = np.zeros_like(changed)
    for run in runs(changed):
        by_vocoder[run] = needs_vocoder[run].any() or not from_waveform
    by_waveform = changed & ~by_vocoder

    # The take is held in one form at a time, since a long one takes hundreds of megabytes.
    rate = sound.rate if options.keep_format else form.sample_rate
    if by_waveform.any():
        with using_threads(vocoder.threads):
            grains = plan_grains(narrowband, times, own, moves, by_waveform)
    del narrowband
    if by_vocoder.any() or not options.keep_format:
        sound = sound.at(form.sample_rate)
    if by_vocoder.any():
        vocoder.warn_of_limits(options)
        wanted = np.where(by_vocoder, f0, np.minimum(f0, vocoder.max_f0))
        segment = Segment(log_mel(sound.samples, form), wanted, original_f0=own, is_tracked=True)
        segment = vocoder.prepared(segment, options, ceil(options.stretch * seconds / form.step))
        vocoded = _vocoding(vocoder, segment, rate, options)
    if options.keep_format:
        del sound
        take = read_channels(source)
    else:
        take = sound.samples[:, None]
    if options.stretch != 1:  # this gives the level, and the band above the vocoder's
        take = np.column_stack([change_tempo(x, rate, 1 / options.stretch) for x in take.T])

    # A patch that holds the first or the last frame runs to that end of the take.
    patches = [
        Patch(
            0 if run.start == 0 else times[run.start],
            len(take) / rate if run.stop == len(times) else times[run.stop - 1],
            vocoded if by_vocoder[run.start] else partial(grains.render, take, rate),
        )
        for run in runs(changed)
    ]
    pieces = patched(take, rate, patches, form.step, vocoder.threads)
    return Retouched(
        pieces, take.shape, rate, bool(by_waveform.any()), bool(by_vocoder.any()), own, f0, key
    )


def _aligned(given: Array, own: Array) -> Array:
    """A file's f0 with the take's `own` voicing, wherever the difference is not an edit.

    An f0 with no unvoiced frame was bridged, and another tracker begins and ends notes elsewhere.
    """
    voiced, both = own > 0, np.flatnonzero(given * own)
    if not len(both):
        return given
    followed = own * np.interp(np.arange(len(own)), both, given[both] / own[both])
    if given.all():
        return followed
    aligned = given.copy()
    is_border = widened(voiced, VOICING_SLACK) & widened(~voiced, VOICING_SLACK)
    for run in runs((given > 0) != voiced):
        if is_border[run].all():
            aligned[run] = followed[run]
    return aligned


def _closed(changed: Array, voiced: Array) -> Array:
    """`changed` without the brief gaps in which an edited pitch crosses the take's own."""
    for gap in runs(~changed):
        is_inside = gap.start > 0 and gap.stop < len(changed)
        changed[gap] = is_inside and gap.stop - gap.start < SHORTEST_STAY and voiced[gap].all()
    return changed


def _vocoding(
    vocoder: MelVocoder, segment: Segment, rate: int, options: VocodeOptions
) -> Callable[[slice], Array]:
    """A function from a span of samples at `rate` to the vocoder's audio there, as [samples, 1]."""
    render, total = vocoder.renderer(segment, options.rendering.seed), len(segment.features)
    its_rate, hop = vocoder.sample_rate, vocoder.hop
    period = rate // gcd(rate, its_rate)  # at multiples of this, both rates have a sample

    def vocoded(span: slice) -> Array:
        start = span.start // period * period
        its_start = start * its_rate // rate
        frames = slice(its_start // hop, ceil(span.stop * its_rate / rate / hop))
        samples = vocoder.region(render, total, frames, options.rendering.chunk_frames)
        samples = Sound(samples[its_start % hop :], its_rate).at(rate).samples[: span.stop - start]
        return np.pad(samples, (0, span.stop - start - len(samples)))[span.start - start :, None]

    return vocoded
