"""What the vocoders that take a mel and an f0 have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from voiceclone_cli.audio.features.f0 import fill_unvoiced
from voiceclone_cli.audio.features.mel import FLOOR, MelFormat, log_mel
from voiceclone_cli.audio.io.f0_files import read_f0
from voiceclone_cli.audio.io.mel_files import Segment, read_mel
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import notify
from voiceclone_cli.base.remedies import give, omit, run_command
from voiceclone_cli.base.types import Array
from voiceclone_cli.formats.arrays import holds_arrays
from voiceclone_cli.pitch.take import read_take
from voiceclone_cli.vocoders.checks import check_finite
from voiceclone_cli.vocoders.edits import check_stretch, reshaped, retuned
from voiceclone_cli.vocoders.options import VocodeOptions
from voiceclone_cli.vocoders.oscillator import EVERY_FRAME
from voiceclone_cli.vocoders.streaming import LONGEST_PASS, Renderer, stream

TRAINED_SHIFT = 12
_WIDEST_REACH = 256  # frames. No vocoder reads the mel further than this from what it renders.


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
        form, segments = self.mel_format, self._unedited(options)
        if options.keep_format:
            raise InputError(
                f"{options.source} is a mel, so it has no format.", omit("keep_format")
            )
        tracks = [np.append(np.asarray(part.f0), 0) for part in segments]  # a rest after each
        if not any(track.any() for track in tracks):
            origin = options.f0 or options.source
            notify("poor input", f"{origin} has no voiced frame, so there is no pitch to follow.")
        start = segments[0].start / form.sample_rate
        joined, key = retuned(np.concatenate(tracks), form.step, start, options)

        edited, ends = [], np.cumsum([len(track) for track in tracks])
        for part, f0 in zip(segments, np.split(joined, ends[:-1]), strict=True):
            check_stretch(part.start / form.sample_rate + len(part.features) * form.step, options)
            frames = max(round(options.stretch * len(part.features)), 1)
            part = replace(part, f0=f0[:-1], original_f0=part.f0, key=key)
            edited.append(self.prepared(part, options, frames))
        self.warn_of_limits(options)
        return edited

    def prepared(self, segment: Segment, options: VocodeOptions, frames: int) -> Segment:
        """A retuned `segment`, reshaped to that many `frames`, with its f0 as this model wants."""
        if (f0 := np.asarray(segment.f0)).max() > self.max_f0:
            raise InputError(
                f"{'Once shifted, the' if options.moves_pitch else 'The'} f0 of"
                f" {options.f0 or options.source} reaches {f0.max():.6g} Hz in frame {f0.argmax()},"
                f" above the model's ceiling of {self.max_f0:g} Hz."
                f" {'Shift it less' if options.shift > 0 else 'Correct that frame'}."
            )
        segment = reshaped(segment, self.mel_format, options, frames)
        if self.wants_filled_f0 and not options.keep_unvoiced:
            return replace(segment, f0=fill_unvoiced(np.asarray(segment.f0)))
        return segment

    def warn_of_limits(self, options: VocodeOptions) -> None:
        if options.moves_pitch and not self.follows_f0:
            notify(
                "poor input",
                "This vocoder was not trained to change a mel's pitch, so the result may sound"
                " rough. pc-nsf-hifigan and source-filter are made for it.",
            )
        elif abs(options.shift) > TRAINED_SHIFT:
            notify("poor input", f"Shifts beyond +-{TRAINED_SHIFT} semitones may sound rough.")

    def render(self, segment: Segment, chunk_frames: int, seed: int) -> Iterator[Array]:
        return self._stream(self.renderer(segment, seed), len(segment.features), chunk_frames)

    def renderer(self, segment: Segment, seed: int) -> Renderer:
        return self._renderer(*self._checked(segment.features, np.asarray(segment.f0)), seed)

    def stream(
        self, mel: ArrayLike, f0: ArrayLike, chunk_frames: int, seed: int = 0
    ) -> Iterator[Array]:
        """The samples of one pass, in pieces, in memory that does not grow with their number."""
        mel, f0 = self._checked(mel, f0)
        return self._stream(self._renderer(mel, f0, seed), len(mel), chunk_frames)

    def region(
        self, render: Renderer, total: int, frames: slice, chunk_frames: int = LONGEST_PASS
    ) -> Array:
        """The samples of `frames`, exactly as a pass over all `total` frames has them."""
        pieces = self._stream(render, total, chunk_frames, frames)
        return np.concatenate([np.zeros(0, np.float32), *pieces])

    @abstractmethod
    def _renderer(self, mel: Array, f0: Array, seed: int) -> Renderer: ...

    def _stream(
        self, render: Renderer, total: int, chunk_frames: int, frames: slice = EVERY_FRAME
    ) -> Iterator[Array]:
        return stream(self, render, total, (self.context_frames,) * 2, chunk_frames, frames)

    def _unedited(self, options: VocodeOptions) -> list[Segment]:
        """The input's segments, each with an f0."""
        source, form = Path(options.source), self.mel_format
        if not holds_arrays(source):
            sound, _, f0 = read_take(source, form, self.threads)
            mel = log_mel(sound.at(form.sample_rate).samples, form)
            return [Segment(mel, np.minimum(f0, self.max_f0), is_tracked=True)]

        segments = read_mel(source, form, options.mel_base, options.time_axis)
        for option in ("f0", "notes", "midi"):
            if getattr(options, option) and len(segments) > 1:
                raise InputError(f"{source} has several segments, each with its f0.", omit(option))
        if options.f0:
            [part] = segments
            return [replace(part, f0=read_f0(Path(options.f0), len(part.features), form, part.f0))]
        if any(part.f0 is None for part in segments):
            raise InputError(
                f"{source} holds a mel but no pitch.",
                give("f0"),
                run_command("analyze RECORDING", to="make both from a recording"),
            )
        return segments

    def _checked(
        self, mel: ArrayLike, f0: ArrayLike, frames: slice = EVERY_FRAME
    ) -> tuple[Array, Array]:
        """Only the part of the mel that can reach `frames` is read."""
        mel, f0 = np.asarray(mel), np.asarray(f0, np.float64)
        bins = self.mel_format.bins
        if f0.ndim != 1 or not len(f0) or mel.shape != (len(f0), bins):
            raise InputError(
                f"The vocoder takes a mel [T, {bins}] and an f0 [T], not {list(mel.shape)} and"
                f" {list(f0.shape)}."
            )
        if not isinstance(frames, slice) or frames.step not in (None, 1):
            raise InputError(f"`frames` is a slice, such as slice(260, 440), not {frames!r}.")
        first, stop, _ = frames.indices(len(mel))
        near = mel[max(first - _WIDEST_REACH, 0) : stop + _WIDEST_REACH]
        check_finite(f0, "f0", "Use 0 where there is no pitch.")
        check_finite(near, "mel", f"Give it a floor of {FLOOR:g} before its logarithm.")
        return mel, f0
