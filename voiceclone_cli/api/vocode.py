"""A mel, a Supertonic latent or a recording to an audio file."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from voiceclone_cli.audio.analysis.recording import analyze_recording
from voiceclone_cli.audio.features.f0 import fill_unvoiced
from voiceclone_cli.audio.io.f0_files import read_f0
from voiceclone_cli.audio.io.mel_files import MelBase, Segment, TimeAxis, read_latent, read_mel
from voiceclone_cli.audio.io.writing import check_audio_output, stream_audio
from voiceclone_cli.config import ConfigLike, load_config, overridden
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import PathLike
from voiceclone_cli.formats.arrays import holds_arrays
from voiceclone_cli.store.catalog import choose
from voiceclone_cli.types import Array
from voiceclone_cli.vocoders.loading import open_vocoder
from voiceclone_cli.vocoders.mel_vocoder import MelVocoder
from voiceclone_cli.vocoders.streaming import splice, stream_latent

logger = logging.getLogger(__name__)

MAX_SHIFT = 36
TRAINED_SHIFT = 12


@dataclass(frozen=True)
class Vocoded:
    output: Path
    vocoder: str
    samples: int
    sample_rate: int
    seconds: float
    passed_over: list[str]  # why vocoders earlier in the config's list were not used


def vocode(
    source: PathLike,
    output: PathLike | None = None,
    *,
    f0: PathLike | None = None,
    model: PathLike | None = None,
    shift: float = 0,
    keep_unvoiced: bool = False,
    mel_base: MelBase | None = None,
    time_axis: TimeAxis | None = None,
    chunk_frames: int | None = None,
    seed: int | None = None,
    config: ConfigLike = None,
    threads: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Vocoded:
    """Write the audio of `source`, with its pitch moved by `shift` semitones.

    `progress` hears the samples written and their total.
    """
    settings = load_config(config)
    options = overridden(settings.vocode, chunk_frames=chunk_frames, seed=seed)
    threads = threads or settings.threads
    source, f0 = Path(source), None if f0 is None else Path(f0)
    output = Path(f"{source.stem}.vocoded.wav" if output is None else output)
    if not abs(shift) <= MAX_SHIFT:
        raise InputError(f"A shift of {shift:g} is beyond +-{MAX_SHIFT}. Give it in semitones.")
    if mel_base not in (None, "e", "10") or time_axis not in (None, "first", "last"):
        raise InputError("The mel's base is 'e' or '10', and its time axis 'first' or 'last'.")
    is_recording = not holds_arrays(source)
    if is_recording and source.suffix.lower() in (".npy", ".npz", ".pt"):
        raise InputError(f"{source} is not a NumPy or PyTorch file. Save it again with numpy.save.")

    located, passed_over = choose(model, options.models, settings.models)
    check_audio_output(output, filter(None, (source, f0, located.path)), settings.audio.bits)
    vocoder = open_vocoder(located, threads)

    if isinstance(vocoder, MelVocoder):
        if is_recording:
            segments = [Segment(*analyze_recording(source, vocoder.mel_format, threads)[1:])]
        else:
            segments = read_mel(source, vocoder.mel_format, mel_base, time_axis)
        if f0 is not None:
            segments = [_with_f0_file(segments, f0, vocoder, source)]
        _warn_of_shift(shift, vocoder, located.name)
        tracks = [_pitch(part, shift, keep_unvoiced, vocoder, f0 or source) for part in segments]
        total = max(part.start + len(part.mel) * vocoder.hop for part in segments)
        streams = (
            vocoder.stream(part.mel, track, options.chunk_frames, options.seed)
            for part, track in zip(segments, tracks, strict=True)
        )
        pieces = splice([part.start for part in segments], streams)
    else:
        if is_recording or f0 is not None or shift:
            raise InputError(
                f"{located.name} takes a Supertonic latent, with no --f0 or --shift. For a mel or a"
                " recording, leave out --model or name an NSF-HiFiGAN."
            )
        frame_seconds = vocoder.hop / vocoder.sample_rate
        latent = read_latent(source, vocoder.latent_channels, frame_seconds, time_axis)
        total = latent.shape[1] * vocoder.hop
        pieces = stream_latent(vocoder, latent, options.chunk_frames)

    rate = vocoder.sample_rate
    samples = stream_audio(output, _reported(pieces, total, progress), rate, settings.audio.bits)
    return Vocoded(output, located.name, samples, rate, samples / rate, passed_over)


def _with_f0_file(segments: list[Segment], f0: Path, vocoder: MelVocoder, source: Path) -> Segment:
    if len(segments) > 1:
        raise InputError(f"{source} has several segments, each with its own f0. Leave out --f0.")
    return replace(segments[0], f0=read_f0(f0, len(segments[0].mel), vocoder.mel_format))


def _warn_of_shift(shift: float, vocoder: MelVocoder, name: str) -> None:
    if shift and not vocoder.follows_f0:
        logger.warning(
            "%s was not trained to change a mel's pitch, so the shift may sound rough."
            " pc-nsf-hifigan and source-filter are made for it.",
            name,
        )
    elif abs(shift) > TRAINED_SHIFT:
        logger.warning("Shifts beyond +-%d semitones may sound rough.", TRAINED_SHIFT)


def _pitch(
    segment: Segment, shift: float, keep_unvoiced: bool, vocoder: MelVocoder, origin: Path
) -> Array:
    """The f0 that the vocoder is given."""
    if segment.f0 is None:
        raise InputError(
            f"{origin} holds a mel but no pitch. Add --f0 FILE; `voiceclone analyze` makes both"
            " from a recording."
        )
    ratio, highest = 2 ** (shift / 12), float(segment.f0.max())
    if highest * ratio > vocoder.max_f0:
        subject = "Once shifted, the f0" if shift else "The f0"
        raise InputError(
            f"{subject} of {origin} reaches {highest * ratio:.6g} Hz in frame"
            f" {segment.f0.argmax()}, above the model's ceiling of {vocoder.max_f0:g} Hz."
            f" {'Use a smaller --shift' if shift > 0 else 'Correct that frame'}."
        )
    if not highest:
        logger.warning("%s has no voiced frame, so there is no pitch to follow.", origin)
    f0 = segment.f0 * ratio
    return fill_unvoiced(f0) if vocoder.wants_filled_f0 and not keep_unvoiced else f0


def _reported(
    pieces: Iterable[Array], total: int, progress: Callable[[int, int], None] | None
) -> Iterator[Array]:
    done = 0
    for piece in pieces:
        yield piece
        done += len(piece)
        if progress:
            progress(done, total)
