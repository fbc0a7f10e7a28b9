"""A recording, a mel or a latent to an audio file."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voiceclone_cli.audio.editing.limiter import limiting
from voiceclone_cli.audio.io.reading import read_depth
from voiceclone_cli.audio.io.writing import (
    check_audio_output,
    check_exact_format,
    nearest_depth,
    stream_audio,
    wav_stream,
)
from voiceclone_cli.audio.notes import parse_key
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.events import Events, Progress, notify
from voiceclone_cli.base.extras import require_extra
from voiceclone_cli.base.input import rereading_pipes
from voiceclone_cli.base.output import check_output, no_wider_than, write_bytes
from voiceclone_cli.base.remedies import omit
from voiceclone_cli.base.types import Array
from voiceclone_cli.config.options import command
from voiceclone_cli.formats.arrays import holds_arrays
from voiceclone_cli.store.catalog import Located, choose
from voiceclone_cli.vocoders.interface import Vocoder
from voiceclone_cli.vocoders.loading import open_vocoder
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.options import EditOptions, VocodeOptions
from voiceclone_cli.vocoders.retouch import retouch
from voiceclone_cli.vocoders.streaming import splice

ARRAY_SUFFIXES = (".npy", ".npz", ".pt")
OUTPUT_SUFFIX = ".vocoded.wav"
WAVEFORM = "waveform"  # in place of a vocoder's name, where the take's own samples were enough


@dataclass(frozen=True)
class Vocoded:
    output: Path | None  # None if the audio went to a stream
    vocoder: str  # what made the new audio: "waveform", a vocoder's name, or both
    samples: int
    sample_rate: int
    seconds: float
    passed_over: list[str]  # why vocoders earlier in the config's list were not used
    source: Path | None = None
    plot: Path | None = None
    key: str | None = None  # that the notes were snapped to


class Chosen(NamedTuple):
    """The vocoder of a command, which a batch loads once."""

    vocoder: Vocoder
    model: Located
    passed_over: list[str]


class _Audio(NamedTuple):
    pieces: Iterable[Array]  # each [samples], or [samples, channels]
    length: int
    channels: int
    rate: int
    methods: list[str]
    key: str | None
    contours: list[tuple[Array, Array, Array]]  # seconds, and the f0 before and after


@command(VocodeOptions)
def vocode(options: VocodeOptions) -> Vocoded:
    """Write the audio of `source`, with its edits, to `output`: by default NAME.vocoded.wav."""
    return vocode_file(options, choose_vocoder(options))


def choose_vocoder(options: EditOptions) -> Chosen:
    defaults, sources = options.rendering.models, options.settings.models
    model, passed_over = choose(options.model, defaults, sources, warn=False)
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
    source, output = Path(options.source), options.output or "."
    plot = Path(options.plot) if options.plot else None
    if not holds_arrays(source) and source.suffix.lower() in ARRAY_SUFFIXES:
        raise InputError(f"{source} is not a NumPy or PyTorch file. Save it again with numpy.save.")
    sources = [Path(path) for path in (source, options.f0, options.notes, options.midi) if path]
    inputs, bits = [*sources, *filter(None, [chosen.model.path])], int(options.settings.audio.bits)
    file, is_folder = None, False
    if isinstance(output, str | os.PathLike):
        is_folder = os.path.isdir(output) or str(output).endswith(("/", os.sep))
        file = Path(output, source.stem + OUTPUT_SUFFIX) if is_folder else Path(output)
        check_audio_output(file, inputs, bits)
    if plot:
        check_output(plot, inputs)

    audio = _made(options, chosen)
    if chosen.model.name in audio.methods:
        for reason in chosen.passed_over:
            notify("stand-in", reason)
    pieces, rate, channels = _reporting(audio, options.events), audio.rate, audio.channels
    if options.keep_format:
        bits = max(bits, read_depth(source))
    with no_wider_than(sources):
        if file:
            if options.keep_format:
                check_exact_format(file, rate, channels)
            bits, is_default_name = nearest_depth(file, bits), is_folder or in_batch
            stream_audio(file, pieces, rate, bits, is_default_name, channels=channels)
        elif not isinstance(output, str | os.PathLike):
            for content in wav_stream(limiting(pieces, rate), rate, bits, channels):
                output.write(content)
                output.flush()
        if plot:
            write_bytes(plot, _plot(audio, options.tuning), in_batch)
    made_by, length = " and ".join(audio.methods), audio.length
    return Vocoded(
        file,
        made_by,
        length,
        rate,
        length / rate,
        chosen.passed_over,
        source,
        plot,
        audio.key,
    )


def _made(options: VocodeOptions, chosen: Chosen) -> _Audio:
    vocoder, model, _ = chosen
    # A recording with a vocoder's name and no edit is a request to hear that vocoder.
    is_trial = options.model is not None and not options.edits
    if holds_arrays(Path(options.source)) or is_trial or not isinstance(vocoder, MelVocoder):
        return _synthesized(vocoder, model.name, options)

    made = retouch(vocoder, options, from_waveform=options.model is None and model.path is None)
    methods = [model.name] if made.uses_vocoder else []
    if made.uses_waveform or not methods:
        methods.insert(0, WAVEFORM)
    contour = options.stretch * vocoder.mel_format.times(len(made.before)), made.before, made.after
    length, channels = made.shape
    pieces = made.pieces if channels > 1 else map(np.ravel, made.pieces)
    return _Audio(pieces, length, channels, made.rate, methods, made.key, [contour])


def _synthesized(vocoder: Vocoder, name: str, options: VocodeOptions) -> _Audio:
    segments, hop, rate = vocoder.read(options), vocoder.hop, vocoder.sample_rate
    chunk_frames, seed = options.rendering.chunk_frames, options.rendering.seed
    streams = (vocoder.render(part, chunk_frames, seed) for part in segments)
    pieces = splice([part.start for part in segments], streams)
    length = max(part.start + len(part.features) * hop for part in segments)
    contours = [
        ((part.start + (np.arange(len(part.f0)) + 0.5) * hop) / rate, part.original_f0, part.f0)
        for part in segments
        if part.f0 is not None and part.original_f0 is not None
    ]
    return _Audio(pieces, length, 1, rate, [name], segments[0].key, contours)


def _reporting(audio: _Audio, events: Events) -> Iterator[Array]:
    done = 0
    for piece in audio.pieces:
        yield piece
        events.report(Progress("Vocoding (samples)", done := done + len(piece), audio.length))


def _plot(audio: _Audio, tuning: float) -> bytes:
    from voiceclone_cli.report.pitch_plot import Contour, pitch_plot

    contours = [  # an f0 that was bridged has no pitch to show in the rests
        Contour(seconds, before, after * (before > 0) if after.all() else after)
        for seconds, before, after in audio.contours
    ]
    return pitch_plot(contours, parse_key(audio.key) if audio.key else (), tuning)
