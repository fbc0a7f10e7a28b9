"""The report's pictures, as PNG. They are narrow, so that their labels are legible on a phone."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from voiceclone_cli.audio.analysis.pitch import track_pitch
from voiceclone_cli.audio.features.mel import MelFormat, band_edges, log_mel
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.types import Array
from voiceclone_cli.report.content import Curve

SHOWN_SECONDS = 5

_MEL = MelFormat(sample_rate=16_000, hop=160, fft_size=1024, window=512, bins=96, high_hz=8000)
_RANGE_NEPERS = 8  # 70 dB
_MARKED_KILOHERTZ = (0.5, 1, 2, 4, 7)
_PITCH_RANGE = (50, 500)  # hertz; widened for a voice that needs it
_BLUE, _PALE_BLUE, _ORANGE = "#1d5fa8", "#a3c1e3", "#c2570c"


def similarity_plot(curve: Curve, score: str) -> bytes:
    figure = Figure((4.8, 3), layout="constrained")
    axes = figure.subplots()
    # A step's similarity is measured before its update, so the first is the start's.
    axes.plot(curve.training, color=_PALE_BLUE, label="fitted sentences")
    steps = sorted(curve.validation)
    axes.plot(
        steps, [curve.validation[s] for s in steps], "o-", color=_BLUE, label="other sentences"
    )
    axes.axvline(curve.kept_step, color=_ORANGE, linestyle="--", label="voice kept")
    axes.set(xlabel="Step", ylabel=score)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return _png(figure)


def sound_plot(sound: Sound, wanted_pitch: float | None) -> bytes:
    """The spectrogram above the pitch, on scales that depend only on `wanted_pitch`."""
    opening = Sound(sound.samples[: SHOWN_SECONDS * sound.rate], sound.rate).at(_MEL.sample_rate)
    figure = Figure((3.6, 3.1), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    _draw_spectrogram(above, opening.samples)
    _draw_pitch(below, opening, wanted_pitch)
    below.set(xlim=(0, SHOWN_SECONDS), xlabel="Seconds")
    return _png(figure)


def _draw_spectrogram(axes: Axes, samples: Array) -> None:
    mel = log_mel(samples, _MEL)
    axes.imshow(
        mel.T,
        cmap="magma",
        vmin=mel.max() - _RANGE_NEPERS,
        origin="lower",
        aspect="auto",
        extent=(0, len(samples) / _MEL.sample_rate, -0.5, _MEL.bins - 0.5),
    )
    bands = np.interp(_MARKED_KILOHERTZ, band_edges(_MEL)[1:-1] / 1000, np.arange(_MEL.bins))
    axes.set_yticks(bands, map(str, _MARKED_KILOHERTZ))
    axes.set_ylabel("kHz")


def _draw_pitch(axes: Axes, sound: Sound, wanted: float | None) -> None:
    track = track_pitch(sound)
    axes.plot(track.times, np.where(track.hertz > 0, track.hertz, np.nan), color=_BLUE)
    low, high = _PITCH_RANGE
    if wanted:
        axes.axhline(wanted, color=_ORANGE, linestyle="--", linewidth=1)
        high = max(high, round(2 * wanted))
    axes.set(yscale="log", ylabel="Pitch, Hz")
    axes.set_yticks(marks := [50, 100, 200, 400, 800], map(str, marks))
    axes.set_ylim(low, high)
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)


def _png(figure: Figure) -> bytes:
    figure.savefig(content := io.BytesIO(), format="png", dpi=200, metadata={"Software": None})
    return content.getvalue()
