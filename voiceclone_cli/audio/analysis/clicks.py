"""Clicks and thumps so loud that they, and not the voice, would set a recording's level."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceclone_cli.audio.features.speech import widened
from voiceclone_cli.audio.sound import Sound

BLOCK_SECONDS = 0.01
SYLLABLE_BLOCKS = 31
# A click's peak and its tail, as multiples of the voice's sustained level. Speech peaks at up to 4.
CLICK, TAIL = 8, 2
MOST_SHARE = 0.1  # anything more frequent is the recording itself, such as staccato notes


def without_clicks(sound: Sound) -> Sound:
    """`sound` with its clicks muted, or the same object if it has none."""
    size = round(BLOCK_SECONDS * sound.rate)
    if len(sound.samples) < SYLLABLE_BLOCKS * size:
        return sound
    starts = np.arange(0, len(sound.samples), size)
    peaks = np.maximum(
        np.maximum.reduceat(sound.samples, starts), -np.minimum.reduceat(sound.samples, starts)
    )
    # Two estimates: the first is robust to many short clicks, and the second to one long thump.
    sustained = min(
        np.median(sliding_window_view(peaks, SYLLABLE_BLOCKS), axis=1).max(),
        np.sort(peaks)[-min(len(peaks) // 15, 100)],
    )
    loud = peaks > TAIL * sustained
    run = np.cumsum(~loud)  # constant within each run of loud blocks
    muted = loud & np.isin(run, run[peaks > CLICK * sustained])
    if not sustained or not 0 < muted.mean() <= MOST_SHARE:
        return sound
    gain = ~widened(muted, 1).repeat(size)[: len(sound.samples)]
    return Sound(sound.samples * gain, sound.rate)
