"""What the vocoders that take a mel and an f0 have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.audio.analysis.melody import TRACKED_RANGE
from voiceclone_cli.audio.analysis.recording import analyze_recording
from voiceclone_cli.audio.features.f0 import fill_unvoiced
from voiceclone_cli.audio.features.mel import FLOOR, MelFormat
from voiceclone_cli.audio.io.f0_files import read_f0
from voiceclone_cli.audio.io.mel_files import Segment, read_mel
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.remedies import give, omit, run_command
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.arrays import holds_arrays
from voiceclone_cli.vocoders.checks import check_finite
from voiceclone_cli.vocoders.edits import edited
from voiceclone_cli.vocoders.options import VocodeOptions
from voiceclone_cli.vocoders.streaming import Renderer, stream

TRAINED_SHIFT = 12


class MelVocoder(ABC):
    mel_format: MelFormat
    context_frames: int  # how far a frame of the mel reaches, to either side
    max_f0: float
    wants_filled_f0: bool  # it was trained with unvoiced frames bridged
    follows_f0: bool  # it takes the pitch from f0 even where the mel has another
    threads: int | None

    @property
    def hop(self) -> int:
        return self.mel_format.hop

    @property
    def sample_rate(self) -> int:
        return self.mel_format.sample_rate

    def read(self, options: VocodeOptions) -> list[Segment]:
        source, form = Path(options.source), self.mel_format
        if holds_arrays(source):
            segments = read_mel(source, form, options.mel_base, options.time_axis)
        else:
            _, mel, f0, recording = analyze_recording(source, form, self.threads, not options.f0)
            segments = [Segment(mel, f0, original_f0=f0, recording=recording)]
        if options.f0 and len(segments) > 1:
            raise InputError(f"{source} has several segments, each with its f0.", omit("f0"))
        if options.f0:
            [part] = segments
            segments = [
                replace(part, f0=read_f0(Path(options.f0), len(part.features), form, part.f0))
            ]
        if options.moves_pitch and not self.follows_f0:
            notify(
                "poor input",
                "This vocoder was not trained to change a mel's pitch, so the result may sound"
                " rough. pc-nsf-hifigan and source-filter are made for it.",
            )
        elif abs(options.shift) > TRAINED_SHIFT:
            notify("poor input", f"Shifts beyond +-{TRAINED_SHIFT} semitones may sound rough.")
        return [self._edited(segment, options) for segment in segments]

    def render(self, segment: Segment, chunk_frames: int, seed: int) -> Iterator[Array]:
        return self.stream(segment.features, np.asarray(segment.f0), chunk_frames, seed)

    def _edited(self, segment: Segment, options: VocodeOptions) -> Segment:
        origin, shift = options.f0 or options.source, options.shift
        if segment.f0 is None:
            raise InputError(
                f"{origin} holds a mel but no pitch.",
                give("f0"),
                run_command("analyze RECORDING", to="make both from a recording"),
            )
        if (highest := float(segment.f0.max()) * 2 ** (shift / 12)) > self.max_f0:
            raise InputError(
                f"{'Once shifted, the' if shift else 'The'} f0 of {origin} reaches {highest:.6g}"
                f" Hz in frame {segment.f0.argmax()}, above the model's ceiling of {self.max_f0:g}"
                f" Hz. {'Shift it less' if shift > 0 else 'Correct that frame'}."
            )
        if not segment.f0.any():
            tracked = f" {TRACKED_RANGE}" if segment.recording and not options.f0 else ""
            notify(
                "poor input",
                f"{origin} has no voiced frame, so there is no pitch to follow.{tracked}",
            )
        segment = edited(segment, self.mel_format, options)
        f0 = np.minimum(np.asarray(segment.f0), self.max_f0)  # snapping may have crossed it
        is_bridged = self.wants_filled_f0 and not options.keep_unvoiced
        return replace(segment, f0=fill_unvoiced(f0) if is_bridged else f0)

    @abstractmethod
    def _renderer(self, mel: Array, f0: Array, seed: int) -> Renderer: ...

    def stream(
        self, mel: ArrayLike, f0: ArrayLike, chunk_frames: int, seed: int = 0
    ) -> Iterator[Array]:
        """The samples of one pass, in pieces, in memory that does not grow with their number."""
        mel, f0 = self._checked(mel, f0)
        return self._stream(self._renderer(mel, f0, seed), len(mel), chunk_frames)

    def _stream(self, render: Renderer, frames: int, chunk_frames: int) -> Iterator[Array]:
        return stream(self, render, frames, (self.context_frames,) * 2, chunk_frames)

    def _checked(self, mel: ArrayLike, f0: ArrayLike) -> tuple[Array, Array]:
        mel, f0 = np.asarray(mel), np.asarray(f0, np.float64)
        bins = self.mel_format.bins
        if f0.ndim != 1 or not len(f0) or mel.shape != (len(f0), bins):
            raise InputError(
                f"The vocoder takes a mel [T, {bins}] and an f0 [T], not {list(mel.shape)} and"
                f" {list(f0.shape)}."
            )
        check_finite(f0, "f0", "Use 0 where there is no pitch.")
        check_finite(mel, "mel", f"Give it a floor of {FLOOR:g} before its logarithm.")
        return mel, f0
