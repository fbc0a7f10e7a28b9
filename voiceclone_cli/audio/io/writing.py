"""Audio files, written whole or not at all, and marked as synthetic."""

import errno
import io
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import soundfile

from voiceclone_cli.audio.editing.limiter import limiting
from voiceclone_cli.audio.io.encoding import (
    FORMATS,
    SYNTHETIC_TAG,
    Format,
    encode_stream,
    libsndfile_name,
    open_encoder,
    resampled,
    within_range,
)
from voiceclone_cli.audio.io.reading import count_samples
from voiceclone_cli.audio.sound import Sound
from voiceclone_cli.base.errors import InputError
from voiceclone_cli.base.output import check_output, replacing
from voiceclone_cli.base.types import Array

_SPOOL_BYTES = 1 << 17


def check_audio_output(path: Path, inputs: Iterable[Path], bits: int) -> None:
    """Refuse, before any long work, an audio file that could not be written or must not be."""
    _format_of(path, bits)
    check_output(path, inputs)


def check_exact_format(path: Path, rate: int, channels: int) -> None:
    """Refuse a format that cannot hold audio at just that rate, or that many channels."""
    form = _format_of(path)
    if form.rate_for(rate) != rate:
        raise InputError(f"{path} cannot hold audio at {rate} Hz. Write a .wav or a .flac.")
    if channels > {"WAV": channels, "AIFF": channels, "FLAC": 8}.get(form.container, 2):
        raise InputError(f"{path} cannot hold {channels} channels. Write a .wav.")


def nearest_depth(path: Path, bits: int) -> int:
    """`bits`, or the most that the format of `path` holds."""
    return min(bits, max(_format_of(path).codecs))


def is_synthetic(path: Path) -> bool:
    """Whether `path` carries our mark. AAC is not looked into."""
    try:
        with soundfile.SoundFile(libsndfile_name(path)) as file:
            return file.comment == SYNTHETIC_TAG
    except soundfile.LibsndfileError:
        return False


def write_audio(path: Path, sound: Sound, bits: int, is_default_name: bool = False) -> None:
    """Audio beyond +-1 is scaled down to fit; any other keeps its level."""
    stream_audio(path, [within_range(sound.samples)], sound.rate, bits, is_default_name)


def spool_audio(
    path: Path, chunks: Iterable[Array], rate: int, bits: int, is_default_name: bool = False
) -> int:
    """As `write_audio`, in constant memory. Returns the number of samples written.

    A compressed file is streamed instead, since its samples would need many times its own room.
    """
    if _format_of(path, bits).container not in ("WAV", "AIFF"):
        return stream_audio(path, chunks, rate, bits, is_default_name)

    def scaled() -> Iterator[Array]:
        # Beside the output, since the system's temporary folder may itself be memory.
        with tempfile.TemporaryFile(dir=path.resolve().parent) as spool:
            peak = np.float32(1)
            for chunk in chunks:
                peak = np.abs(chunk).max(initial=peak)
                spool.write(chunk.astype(np.float32).tobytes())
            spool.seek(0)
            while block := spool.read(_SPOOL_BYTES):
                yield np.frombuffer(block, np.float32) / (peak if peak < np.inf else 1)

    return stream_audio(path, scaled(), rate, bits, is_default_name)


def flac_bytes(sound: Sound, synthetic: bool) -> bytes:
    """A 16-bit file to embed in another. A person's own recording is not marked as synthetic."""
    content = io.BytesIO()
    with open_encoder(content, FORMATS[".flac"], sound.rate, synthetic=synthetic) as encoder:
        encoder.write(within_range(sound.samples))
    return content.getvalue()


def stream_audio(
    path: Path,
    chunks: Iterable[Array],
    rate: int,
    bits: int,
    is_default_name: bool = False,
    synthetic: bool = True,
    channels: int = 1,
) -> int:
    """Write chunks as they come, limited to +-1. Returns the number of samples written.

    Several `channels` need a rate that the format holds: see `check_exact_format`.
    """
    form = _format_of(path, bits)
    check_output(path)
    length, file_rate = 0, form.rate_for(rate)
    with replacing(path, is_default_name) as scratch:
        try:
            with open_encoder(scratch, form, file_rate, bits, synthetic, channels) as encoder:
                for chunk in limiting(resampled(chunks, rate, file_rate), file_rate):
                    encoder.write(chunk)
                    length += len(chunk)
            # libsndfile writes its last block on closing, and does not report a failure.
            if length and not form.is_aac and count_samples(scratch) < length:
                raise OSError(errno.EIO, "it was cut short")
        except soundfile.LibsndfileError as error:
            raise OSError(errno.EIO, error.error_string.rstrip(".")) from error
    return round(length * rate / file_rate)


def wav_stream(chunks: Iterable[Array], rate: int, bits: int, channels: int = 1) -> Iterator[bytes]:
    """A WAV for a pipe. Its header leaves the length open, and each chunk is scaled alone."""
    return encode_stream(chunks, FORMATS[".wav"], rate, bits, channels)


def _format_of(path: Path, bits: int = 16) -> Format:
    if not (form := FORMATS.get(path.suffix.lower())):
        raise InputError(
            f"{path} does not name a format that can be written. End it in {', '.join(FORMATS)}."
        )
    if bits not in form.codecs:
        raise InputError(
            f"{path}: {form.container} cannot hold {bits}-bit audio. Write a .wav, or set"
            " audio.bits to 16 or 24."
        )
    form.check_installed()
    return form
