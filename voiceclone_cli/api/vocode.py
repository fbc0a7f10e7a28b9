"""A recording, a mel or a latent to an audio file."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.io.mel_files import Segment
from voiceclone_cli.audio.io.reading import read_depth
from voiceclone_cli.audio.io.writing import (
    check_audio_output,
    check_exact_rate,
    nearest_depth,
    stream_audio,
)
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Progress
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.input import rereading_pipes
from voiceclone_cli.base.output import check_output, no_wider_than, write_bytes
from voiceclone_cli.base.remedies import omit
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.options import command
from voiceclone_cli.formats.arrays import holds_arrays
from voiceclone_cli.store.catalog import Located, choose
from voiceclone_cli.vocoders.conform import conform
from voiceclone_cli.vocoders.interface import Vocoder
from voiceclone_cli.vocoders.loading import open_vocoder
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.options import EditOptions, VocodeOptions
from voiceclone_cli.vocoders.streaming import splice

ARRAY_SUFFIXES = (".npy", ".npz", ".pt")
OUTPUT_SUFFIX = ".vocoded.wav"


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


class Chosen(NamedTuple):
    """The vocoder of a command, which a batch loads once."""

    vocoder: Vocoder
    model: Located
    passed_over: list[str]


@command(VocodeOptions)
def vocode(options: VocodeOptions) -> Vocoded:
    """Write the audio of `source`, with its edits, to `output`: by default NAME.vocoded.wav."""
    return vocode_file(options, choose_vocoder(options))


def choose_vocoder(options: EditOptions) -> Chosen:
    model, passed_over = choose(options.model, options.rendering.models, options.settings.models)
    vocoder = open_vocoder(model, options.settings.threads)
    if options.plot:
        require_extra("plot", "matplotlib", "A picture of the pitch")
        if Path(options.plot).suffix.lower() != ".png":
            raise InputError(f"{options.plot} would be a PNG picture. End its name in .png.")
        if not isinstance(vocoder, MelVocoder):
            raise InputError(f"{model.name} takes no pitch.", omit("plot"))
    return Chosen(vocoder, model, passed_over)


@rereading_pipes()
def vocode_file(options: VocodeOptions, chosen: Chosen, in_batch: bool = False) -> Vocoded:
    """In a batch the user chose no file's name, so a file that is in the way is kept."""
    vocoder, model, passed_over = chosen
    source, output = Path(options.source), Path(options.output or ".")
    if is_folder := os.path.isdir(output) or str(options.output).endswith(("/", os.sep)):
        output /= source.stem + OUTPUT_SUFFIX
    if not holds_arrays(source) and source.suffix.lower() in ARRAY_SUFFIXES:
        raise InputError(f"{source} is not a NumPy or PyTorch file. Save it again with numpy.save.")
    sources = [Path(path) for path in (source, options.f0) if path]
    inputs = [*sources, *filter(None, [model.path])]
    rate, bits = vocoder.sample_rate, int(options.settings.audio.bits)
    check_audio_output(output, inputs, bits)
    if plot := Path(options.plot) if options.plot else None:
        check_output(plot, inputs)

    segments = vocoder.read(options)
    pieces: Iterable[Array] = _render(vocoder, segments, options)
    if options.keep_format and (original := segments[0].recording):
        check_exact_rate(output, original.rate)
        length = max(round(options.stretch * original.length), 1)
        pieces = [conform(pieces, rate, original._replace(length=length), str(output))]
        rate, bits = original.rate, nearest_depth(output, max(bits, read_depth(source)))
    with no_wider_than(sources):
        samples = stream_audio(output, pieces, rate, bits, is_folder or in_batch)
        if plot:
            write_bytes(plot, _plot(vocoder, segments, options), in_batch)
    return Vocoded(output, model.name, samples, rate, samples / rate, passed_over, source, plot)


def _render(vocoder: Vocoder, segments: list[Segment], options: EditOptions) -> Iterator[Array]:
    chunk_frames, seed = options.rendering.chunk_frames, options.rendering.seed
    done, total = 0, max(part.start + len(part.features) * vocoder.hop for part in segments)
    streams = (vocoder.render(part, chunk_frames, seed) for part in segments)
    for piece in splice([part.start for part in segments], streams):
        yield piece
        options.events.report(Progress("Vocoding (samples)", done := done + len(piece), total))


def _plot(vocoder: Vocoder, segments: list[Segment], options: EditOptions) -> bytes:
    from voiceclone_cli.report.pitch_plot import Contour, pitch_plot

    contours = []
    for part in segments:
        middles = part.start + (np.arange(len(part.features)) + 0.5) * vocoder.hop
        before, after = np.asarray(part.original_f0), np.asarray(part.f0)
        if after.all():  # it was bridged, and those frames have no pitch to show
            after = np.where(before > 0, after, 0)
        contours.append(Contour(middles / vocoder.sample_rate, before, after))
    return pitch_plot(contours, options.key, options.tuning)
