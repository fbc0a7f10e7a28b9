"""Moving a mel's envelope along the frequency axis, while its harmonics stay where they are."""

import numpy as np

from voiceclone_cli.audio.features.envelope import NOISE_SPACING_HZ, HarmonicBands, envelope_at
from voiceclone_cli.audio.features.f0 import LOWEST_PITCH_HZ
from voiceclone_cli.audio.features.mel import FLOOR, MelFormat, band_edges
from voiceclone_cli.base.types import Array

_BLOCK_FRAMES = 512


def shift_formants(mel: Array, f0: Array, semitones: float, form: MelFormat) -> Array:
    """`f0` is the pitch in the mel. Each frame keeps its power."""
    edges = band_edges(form)
    hertz, widths = edges[1:-1], edges[2:] - edges[:-2]
    spacing = np.where(f0 > 0, np.maximum(f0, LOWEST_PITCH_HZ), NOISE_SPACING_HZ)
    shifted = np.empty_like(mel)
    for start in range(0, len(mel), _BLOCK_FRAMES):
        block = slice(start, start + _BLOCK_FRAMES)
        before, pitch = np.maximum(np.exp(mel[block], dtype=np.float64), FLOOR), spacing[block]
        levels = HarmonicBands(pitch, form).levels(before)
        top = hertz[-1] - pitch[:, None]  # the last harmonic's band may reach beyond the mel
        old, new = (np.minimum(at, top) for at in (hertz, hertz / 2 ** (semitones / 12)))
        after = before * envelope_at(new, levels, pitch) / envelope_at(old, levels, pitch)
        after *= np.sqrt((before**2 @ widths) / (after**2 @ widths))[:, None]
        shifted[block] = np.log(np.maximum(after, FLOOR))
    return shifted
