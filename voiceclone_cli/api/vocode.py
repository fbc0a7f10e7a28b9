"""A mel, a Supertonic latent or a recording to an audio file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from voiceclone_cli.audio.io.mel_files import MelBase, TimeAxis
from voiceclone_cli.audio.io.writing import check_audio_output, stream_audio
from voiceclone_cli.config import ConfigLike, load_config, overridden
from voiceclone_cli.errors import InputError
from voiceclone_cli.files import PathLike, rereading_pipes
from voiceclone_cli.formats.arrays import holds_arrays
from voiceclone_cli.store.catalog import choose
from voiceclone_cli.types import Array
from voiceclone_cli.vocoders.interface import Request
from voiceclone_cli.vocoders.loading import open_vocoder
from voiceclone_cli.vocoders.streaming import splice

MAX_SHIFT = 36


@dataclass(frozen=True)
class Vocoded:
    output: Path
    vocoder: str
    samples: int
    sample_rate: int
    seconds: float
    passed_over: list[str]  # why vocoders earlier in the config's list were not used


@rereading_pipes()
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
    source, f0 = Path(source), None if f0 is None else Path(f0)
    is_default = output is None
    output = Path(f"{source.stem}.vocoded.wav" if output is None else output)
    if not abs(shift) <= MAX_SHIFT:
        raise InputError(f"A shift of {shift:g} is beyond +-{MAX_SHIFT}. Give it in semitones.")
    if mel_base not in (None, "e", "10") or time_axis not in (None, "first", "last"):
        raise InputError("The mel's base is 'e' or '10', and its time axis 'first' or 'last'.")
    if not holds_arrays(source) and source.suffix.lower() in (".npy", ".npz", ".pt"):
        raise InputError(f"{source} is not a NumPy or PyTorch file. Save it again with numpy.save.")

    located, passed_over = choose(model, options.models, settings.models)
    check_audio_output(output, filter(None, (source, f0, located.path)), settings.audio.bits)
    vocoder = open_vocoder(located, threads or settings.threads)
    request = Request(source, located.name, f0, shift, keep_unvoiced, mel_base, time_axis)
    segments = vocoder.read(request)
    total = max(part.start + len(part.features) * vocoder.hop for part in segments)
    streams = (vocoder.render(part, options.chunk_frames, options.seed) for part in segments)

    def pieces() -> Iterator[Array]:
        done = 0
        for piece in splice([part.start for part in segments], streams):
            yield piece
            if progress:
                progress(done := done + len(piece), total)

    rate = vocoder.sample_rate
    samples = stream_audio(output, pieces(), rate, settings.audio.bits, spare=is_default)
    return Vocoded(output, located.name, samples, rate, samples / rate, passed_over)
