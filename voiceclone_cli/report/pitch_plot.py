"""The pitch before and after `vocode`, on a grid of notes."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from voiceclone_cli.audio.notes import SCALES, note_name, to_semitones
from voiceclone_cli.base.types import Array

_GREY, _BLUE, _GRID, _SHADE = "#8a8a8a", "#1d5fa8", "#d5d5d5", "#f1f1f1"


class Contour(NamedTuple):
    seconds: Array
    before: Array  # Hz, and 0 where unvoiced
    after: Array


def pitch_plot(contours: Sequence[Contour], key: Sequence[int], tuning: float) -> bytes:
    """A PNG. Notes outside the key are shaded; with no key, those are a piano's black ones."""
    lines = [(c.seconds, *to_semitones(np.stack([c.before, c.after]), tuning)) for c in contours]
    shown = np.concatenate([pitch[np.isfinite(pitch)] for _, *both in lines for pitch in both])
    low, high = np.percentile(shown, [0.2, 99.8]) if len(shown) else (57, 69)
    notes = range(round(low) - 2, round(high) + 3)
    seconds = max(contour.seconds[-1] for contour in contours)

    size = np.clip(0.8 * seconds, 9, 60), np.clip(0.2 * len(notes) + 1, 4, 24)
    figure = Figure(size, layout="constrained")
    axes = figure.subplots()
    for note in notes:
        if note % 12 in (key or SCALES["major"]):
            axes.axhline(note, color=_GRID, linewidth=0.8)
        else:
            axes.axhspan(note - 0.5, note + 0.5, color=_SHADE, linewidth=0)
    for times, before, after in lines:
        drawn = axes.plot(times, before, _GREY, times, after, _BLUE, linewidth=1.3)
    figure.legend(drawn, ["before", "after"], loc="outside upper right", ncols=2, frameon=False)
    axes.set_yticks(notes, map(note_name, notes), fontsize=8)
    axes.set(xlim=(0, seconds), ylim=(notes[0] - 0.5, notes[-1] + 0.5), xlabel="Seconds")
    figure.savefig(content := io.BytesIO(), format="png", dpi=130, metadata={"Software": None})
    return content.getvalue()
