"""A mel, a Supertonic latent or a recording to an audio file."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voiceclone_cli.audio.editing.conform import conform
from voiceclone_cli.audio.editing.edits import Edits
from voiceclone_cli.audio.io.mel_files import Segment, TimeAxis
from voiceclone_cli.audio.io.mel_scale import MelBase
from voiceclone_cli.audio.io.reading import read_depth
from voiceclone_cli.audio.io.writing import (
    check_audio_output,
    check_exact_rate,
    nearest_depth,
    stream_audio,
)
from voiceclone_cli.audio.notes import CONCERT_PITCH_HZ, parse_key
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.input import PathLike, rereading_pipes
from voiceclone_cli.base.output import check_output, no_wider_than, write_bytes
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.settings import ConfigLike, load_config, overridden
from voiceclone_cli.formats.arrays import holds_arrays
from voiceclone_cli.store.catalog import choose
from voiceclone_cli.vocoders.interface import Request
from voiceclone_cli.vocoders.loading import open_vocoder
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.streaming import splice

ARRAY_SUFFIXES = (".npy", ".npz", ".pt")
OUTPUT_SUFFIX = ".vocoded.wav"
Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Vocoded:
    output: Path
    vocoder: str
    samples: int
    sample_rate: int
    seconds: float
    passed_over: list[str]  # why vocoders earlier in the config's list were not used
    source: Path | None = None
    plot: Path | None = None


def vocode(
    source: PathLike,
    output: PathLike | None = None,
    *,
    f0: PathLike | None = None,
    model: PathLike | None = None,
    shift: float = 0,
    snap: str | None = None,
    snap_strength: float = 1,
    tuning: float = CONCERT_PITCH_HZ,
    formant: float = 0,
    stretch: float = 1,
    keep_format: bool = False,
    plot: PathLike | None = None,
    keep_unvoiced: bool = False,
    mel_base: MelBase | None = None,
    time_axis: TimeAxis | None = None,
    chunk_frames: int | None = None,
    seed: int | None = None,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Vocoded:
    """Write the audio of `source`. `shift` and `formant` are in semitones, and `snap` is a key.

    `output` is a file, or a folder: one that exists, or a name that ends in a slash.
    `progress` hears the samples made and their total.
    """
    job = VocodeJob(
        model=model,
        shift=shift,
        snap=snap,
        snap_strength=snap_strength,
        tuning=tuning,
        formant=formant,
        stretch=stretch,
        keep_format=keep_format,
        keep_unvoiced=keep_unvoiced,
        mel_base=mel_base,
        time_axis=time_axis,
        chunk_frames=chunk_frames,
        seed=seed,
        config=config,
        threads=threads,
    )
    source = Path(source)
    target = Path(output or ".")
    if is_folder := os.path.isdir(target) or os.fspath(output or "").endswith(("/", os.sep)):
        target /= source.stem + OUTPUT_SUFFIX
    f0, plot = (None if path is None else Path(path) for path in (f0, plot))
    return job.run(source, target, f0, plot, is_default_name=is_folder, progress=progress)


class VocodeJob:
    """What all the files of one command share: the options, and a model that is loaded once."""

    def __init__(
        self,
        *,
        model: PathLike | None = None,
        snap: str | None = None,
        keep_unvoiced: bool = False,
        mel_base: MelBase | None = None,
        time_axis: TimeAxis | None = None,
        chunk_frames: int | None = None,
        seed: int | None = None,
        config: ConfigLike = None,
        threads: int | None = None,
        **edits: Any,
    ) -> None:
        self.settings = settings = load_config(config)
        self.options = overridden(settings.vocode, chunk_frames=chunk_frames, seed=seed)
        self.edits = Edits(key=() if snap is None else parse_key(snap), **edits)
        if mel_base not in (None, "e", "10") or time_axis not in (None, "first", "last"):
            raise InputError("The mel's base is 'e' or '10', and its time axis 'first' or 'last'.")
        self._reading = keep_unvoiced, mel_base, time_axis
        self.located, self.passed_over = choose(model, self.options.models, settings.models)
        self.vocoder = open_vocoder(self.located, threads or settings.threads)

    @rereading_pipes()
    def run(
        self,
        source: Path,
        output: Path,
        f0: Path | None,
        plot: Path | None,
        *,
        is_default_name: bool,
        spare_plot: bool = False,
        progress: Progress | None = None,
    ) -> Vocoded:
        """`is_default_name` and `spare_plot` say that the user did not choose that file's name."""
        if not holds_arrays(source) and source.suffix.lower() in ARRAY_SUFFIXES:
            raise InputError(
                f"{source} is not a NumPy or PyTorch file. Save it again with numpy.save."
            )
        inputs = [path for path in (source, f0, self.located.path) if path]
        bits: int = self.settings.audio.bits
        check_audio_output(output, inputs, bits)
        if plot:
            self.check_plot(plot)
            check_output(plot, inputs)

        name, rate = self.located.name, self.vocoder.sample_rate
        segments = self.vocoder.read(Request(source, name, f0, self.edits, *self._reading))
        pieces: Iterable[Array] = self._render(segments, progress)
        if self.edits.keep_format and (original := segments[0].recording):
            check_exact_rate(output, original.rate)
            length = max(round(self.edits.stretch * original.length), 1)
            pieces = [conform(pieces, rate, original._replace(length=length), str(output))]
            rate, bits = original.rate, nearest_depth(output, max(bits, read_depth(source)))
        with no_wider_than(filter(None, (source, f0))):
            samples = stream_audio(output, pieces, rate, bits, is_default_name)
            if plot:
                write_bytes(plot, self._plot(segments), spare_plot)
        return Vocoded(output, name, samples, rate, samples / rate, self.passed_over, source, plot)

    def check_plot(self, plot: Path) -> None:
        require_extra("plot", "matplotlib", "--plot")
        if plot.suffix.lower() != ".png":
            raise InputError(f"{plot} would be a PNG picture. End its name in .png.")
        if not isinstance(self.vocoder, MelVocoder):
            raise InputError(f"{self.located.name} takes no pitch. Leave out --plot.")

    def _render(self, segments: list[Segment], progress: Progress | None) -> Iterator[Array]:
        vocoder, chunk_frames, seed = self.vocoder, self.options.chunk_frames, self.options.seed
        done, total = 0, max(part.start + len(part.features) * vocoder.hop for part in segments)
        streams = (vocoder.render(part, chunk_frames, seed) for part in segments)
        for piece in splice([part.start for part in segments], streams):
            yield piece
            if progress:
                progress(done := done + len(piece), total)

    def _plot(self, segments: list[Segment]) -> bytes:
        from voiceclone_cli.report.pitch_plot import Contour, pitch_plot

        contours = []
        for part in segments:
            middles = part.start + (np.arange(len(part.features)) + 0.5) * self.vocoder.hop
            before, after = np.asarray(part.original_f0), np.asarray(part.f0)
            if after.all():  # it was bridged, and those frames have no pitch to show
                after = np.where(before > 0, after, 0)
            contours.append(Contour(middles / self.vocoder.sample_rate, before, after))
        return pitch_plot(contours, self.edits.key, self.edits.tuning)
